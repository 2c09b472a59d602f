//! Shares the user's installed dependencies with a scratch checkout, without copying them.

#[cfg(unix)]
pub use std::os::unix::fs::symlink as link;
#[cfg(windows)]
pub use std::os::windows::fs::symlink_dir as link;
use std::path::Path;
use std::{fs, io};

/// Builds a `node_modules` of links to the installed packages. A link to the user's own sources, as in a
/// workspace, is pointed at their copy in the checkout.
pub fn mirror_packages(from: &Path, to: &Path, real: &Path, top: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (source, copy, name) =
            (entry.path(), to.join(entry.file_name()), entry.file_name().to_string_lossy().into_owned());
        if name.starts_with('@') || name == ".bin" {
            mirror_packages(&source, &copy, real, top)?;
        } else if entry.file_type()?.is_file() {
            fs::copy(&source, &copy)?;
        } else if !(name == ".cache" || name.starts_with(".vite")) {
            let target = source.canonicalize().unwrap_or(source);
            let own = target
                .strip_prefix(real)
                .ok()
                .filter(|path| !path.iter().any(|segment| segment == "node_modules"));
            link(own.map_or(target.clone(), |path| top.join(path)), &copy)?;
        }
    }
    Ok(())
}

/// Builds a `vendor` of links. Composer's loader is copied, because it finds the project from its own
/// real path.
pub fn mirror_composer(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (source, copy) = (entry.path(), to.join(entry.file_name()));
        match entry.file_name().to_str() {
            _ if entry.file_type()?.is_file() => drop(fs::copy(&source, &copy)?),
            Some("composer" | "bin") => mirror_composer(&source, &copy)?,
            _ => link(&source, &copy)?,
        }
    }
    Ok(())
}
