//! Shares the user's installed dependencies with a scratch checkout, without copying them.

#[cfg(unix)]
pub use std::os::unix::fs::symlink as link;
#[cfg(windows)]
pub use std::os::windows::fs::symlink_dir as link;
use std::path::Path;
use std::{fs, io};

/// A `node_modules` of links to the installed packages. A link that leads to the user's sources,
/// as a workspace's does, is made to lead to their twin.
pub fn mirror_packages(from: &Path, to: &Path, real: &Path, top: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (source, twin, name) =
            (entry.path(), to.join(entry.file_name()), entry.file_name().to_string_lossy().into_owned());
        if name.starts_with('@') || name == ".bin" {
            mirror_packages(&source, &twin, real, top)?;
        } else if entry.file_type()?.is_file() {
            fs::copy(&source, &twin)?;
        } else if !(name == ".cache" || name.starts_with(".vite")) {
            let target = source.canonicalize().unwrap_or(source);
            let own = target
                .strip_prefix(real)
                .ok()
                .filter(|path| !path.iter().any(|segment| segment == "node_modules"));
            link(own.map_or(target.clone(), |path| top.join(path)), &twin)?;
        }
    }
    Ok(())
}

/// Composer's loader finds the project from its own real path, so that part is copied.
pub fn mirror_composer(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (source, twin) = (entry.path(), to.join(entry.file_name()));
        match entry.file_name().to_str() {
            _ if entry.file_type()?.is_file() => drop(fs::copy(&source, &twin)?),
            Some("composer" | "bin") => mirror_composer(&source, &twin)?,
            _ => link(&source, &twin)?,
        }
    }
    Ok(())
}
