//! Writing blobs, trees and commits, and making them durable.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;

use bstr::ByteSlice;
use gix::objs::{Kind, Write};

use super::journal::WrittenObject;
use super::{Objects, Oid, TreeEdit, TreeEntry};
use crate::base::error::{ErrorContext, Result};
use crate::base::report::escape_controls;
use crate::base::time::Time;
use crate::base::{fault, file_names, limits};

/// An author's name and email address, cleaned so that they are safe in a commit header.
#[derive(Clone, Debug)]
pub struct Identity {
    pub name: String,
    pub(super) email: String,
}

impl Identity {
    pub fn new(name: &str, email: &str) -> Self {
        let clean =
            |text: &str| text.replace(|c: char| c.is_control() || "<>".contains(c), "").trim().to_owned();
        Self { name: clean(name), email: clean(email) }
    }
}

/// A writer of objects that remembers them, so that they can be flushed to disk before a ref names them.
pub struct Writer<'a> {
    objects: Objects<'a>,
    written: Vec<WrittenObject>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(objects: Objects<'a>) -> Self {
        Self { objects, written: Vec::new() }
    }

    /// Writes an object even if it exists, because `git gc` may be about to prune the existing copy.
    pub(super) fn write(&mut self, kind: Kind, data: &[u8]) -> Result<Oid> {
        let attempt = || self.objects.odb.write_buf(kind, data);
        // The write is retried because `git gc` removes empty object folders, even one just made for it.
        let id = attempt().or_else(|_| attempt()).or_else(|_| attempt()).map(Oid);
        let id =
            id.doing(|| format!("could not write to {}", self.objects.odb.store_ref().path().display()))?;
        self.written.push(WrittenObject { id, kind, data: data.to_vec() });
        Ok(id)
    }

    fn encode(&mut self, object: &dyn gix::objs::WriteTo) -> Result<Oid> {
        let mut data = Vec::new();
        object.write_to(&mut data).doing(|| "could not encode a git object")?;
        self.write(object.kind(), &data)
    }

    pub fn file(&mut self, path: impl Into<String>, content: impl AsRef<[u8]>) -> Result<TreeEdit> {
        self.blob_edit(path.into(), content.as_ref())
    }

    fn blob_edit(&mut self, path: String, content: &[u8]) -> Result<TreeEdit> {
        limits::STORED_FILE.check(content.len() as u64, &path)?;
        Ok((path, Some(TreeEntry::file(self.write(Kind::Blob, content)?))))
    }

    /// Writes the tree that results from applying `edits` to `base`.
    pub fn tree(&mut self, base: Oid, edits: impl IntoIterator<Item = TreeEdit>) -> Result<Oid> {
        self.edit_tree(base, &mut edits.into_iter())
    }

    fn edit_tree(&mut self, base: Oid, edits: &mut dyn Iterator<Item = TreeEdit>) -> Result<Oid> {
        let failed = || "could not edit a git tree";
        let objects = self.objects;
        let data = objects.require(base, Kind::Tree)?;
        let root = gix::objs::TreeRef::from_bytes(&data, base.0.kind()).doing(failed)?.into();
        let mut editor = gix::objs::tree::Editor::new(root, &objects, base.0.kind());
        for (path, entry) in edits {
            let path = file_names::to_bytes(&path);
            let segments = path.split_str("/").map(ByteSlice::as_bstr);
            match entry {
                Some(entry) => editor.upsert(segments, entry.mode.kind(), entry.id.0),
                None => editor.remove(segments),
            }
            .doing(failed)?;
        }
        editor.write(|tree| self.encode(tree).map(|id| id.0)).map(Oid).doing(failed)
    }

    pub fn commit(
        &mut self,
        tree: Oid,
        parents: &[Oid],
        who: &Identity,
        when: Time,
        message: &str,
    ) -> Result<Oid> {
        let signature = gix::actor::Signature {
            name: who.name.as_str().into(),
            email: who.email.as_str().into(),
            time: gix::date::Time::new(when.seconds(), 0),
        };
        self.encode(&gix::objs::Commit {
            tree: tree.0,
            parents: parents.iter().map(|parent| parent.0).collect(),
            author: signature.clone(),
            committer: signature,
            encoding: None,
            // A message can hold a title, and `git log` prints it as it is.
            message: escape_controls(message).into(),
            extra_headers: Vec::new(),
        })
    }

    /// Makes what was written safe for a ref to name.
    pub fn sync(&mut self) -> Result<()> {
        fault::point();
        self.objects.repo.pack_if_due(&Vec::from_iter(self.written.iter().map(|each| each.id)));
        self.flush()?;
        self.objects.repo.note_objects(std::mem::take(&mut self.written))
    }

    /// Flushes what was written to the disk, which gix never does. The file system can commit
    /// flushes that arrive together in one go, so they are issued in parallel.
    pub(super) fn flush(&self) -> Result<()> {
        const THREADS: usize = 16;
        let root = self.objects.odb.store_ref().path();
        let loose =
            self.written.iter().map(|each| each.id).filter(|id| self.objects.repo.loose_path(*id).exists());
        let mut paths = BTreeSet::new();
        for hex in loose.map(|id| id.to_string()) {
            let (fan, rest) = hex.split_at(2);
            paths.insert(root.join(fan).join(rest));
            if cfg!(unix) {
                paths.extend([root.to_owned(), root.join(fan)]);
            }
        }
        let paths: Vec<PathBuf> = paths.into_iter().collect();
        let flush = |path: &PathBuf| match File::open(path) {
            // `git gc` has moved it into a pack, which git flushes.
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
            opened => opened
                .and_then(|file| file.sync_all())
                .doing(|| format!("could not flush {}", path.display())),
        };
        let flush_all = |chunk: &[PathBuf]| -> Result<()> {
            for path in chunk {
                flush(path)?;
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let chunks = paths.chunks(paths.len().div_ceil(THREADS).max(1));
            let mut workers = Vec::new();
            for chunk in chunks {
                // The threads only save time, so a limit on them or on memory must not fail the write.
                match std::thread::Builder::new().spawn_scoped(scope, || flush_all(chunk)) {
                    Ok(worker) => workers.push(worker),
                    Err(_) => flush_all(chunk)?,
                }
            }
            for worker in workers {
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            }
            Ok(())
        })
    }
}
