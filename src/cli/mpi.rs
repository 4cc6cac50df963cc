//! Finding the launcher's own MPI library, and passing a team's messages through it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use moissan_mpi::{Library, World};

use super::launcher::{Flavor, Launched};
use crate::error::{Result, error};
use crate::gpu::team::{Channel, Link, Threads};

/// What names the library, if it is set.
const VARIABLE: &str = "MOISSAN_MPI";

const HELP: &str = "load the module of the launcher's MPI, or name its library with MOISSAN_MPI. With MOISSAN_RANKS=first, rank 0 runs alone without one";

/// The files to try, in order.
fn candidates(flavor: Flavor) -> Vec<PathBuf> {
    if let Some(path) = std::env::var_os(VARIABLE).filter(|path| !path.is_empty()) {
        return vec![path.into()];
    }
    const OPEN_MPI: [&str; 2] = ["libmpi.so.40", "libmpi.40.dylib"];
    const MPICH: [&str; 4] = ["libmpi.so.12", "libmpich.so.12", "libmpi.12.dylib", "libmpi_abi.so.1"];
    let names = match flavor {
        Flavor::OpenMpi => OPEN_MPI.to_vec(),
        Flavor::Mpich => MPICH.to_vec(),
        Flavor::Either => [&OPEN_MPI[..], &MPICH].concat(),
    };
    // pip and conda put the library beside the launcher's folder, where the system's loader does not look.
    #[cfg(unix)]
    let parent = std::fs::read_link(format!("/proc/{}/exe", std::os::unix::process::parent_id())).ok();
    #[cfg(not(unix))]
    let parent = None;
    let path = std::env::var_os("PATH").unwrap_or_default();
    let on_path =
        std::env::split_paths(&path).map(|folder| folder.join("mpirun")).find(|file| file.is_file());
    let folders: Vec<_> = [parent, on_path]
        .iter()
        .flatten()
        .filter_map(|file: &PathBuf| Some(file.parent()?.parent()?.join("lib")))
        .collect();
    let beside = folders.iter().flat_map(|folder| names.iter().map(move |name| folder.join(name)));
    beside.filter(|file| file.is_file()).chain(names.iter().map(PathBuf::from)).collect()
}

fn load(flavor: Flavor) -> std::result::Result<(PathBuf, Library), String> {
    let mut first_failure = None;
    for path in candidates(flavor) {
        match Library::load(&path) {
            Ok(library) => return Ok((path, library)),
            Err(why) => _ = first_failure.get_or_insert(why),
        }
    }
    Err(first_failure.unwrap_or_default())
}

/// A rank's link under MPI.
pub(super) struct Mpi {
    pub world: World,
    /// For its messages to itself.
    own: Threads,
    pub mates: OnceLock<Vec<usize>>,
}

impl Mpi {
    /// Without it, each rank would take itself for the only one, and all would write the same files.
    pub fn start(Launched { size, flavor, .. }: Launched) -> Result<Arc<Self>> {
        let (path, library) = load(flavor).map_err(|why| {
            error!("{size} ranks were started, but no MPI library can be loaded: {why}").help(HELP)
        })?;
        let unusable = |why: &str| error!("cannot use {}: {why}", Path::display(&path)).help(HELP);
        let world = library.start().map_err(|why| unusable(&why))?;
        if world.size != size {
            world.finish();
            return Err(unusable(&format!(
                "it finds {} of the {size} ranks, so it is not the launcher's MPI",
                world.size
            )));
        }
        Ok(Arc::new(Self { world, own: Threads::links(1).remove(0), mates: OnceLock::new() }))
    }
}

impl Link for Mpi {
    fn rank(&self) -> usize {
        self.world.rank
    }

    fn size(&self) -> usize {
        self.world.size
    }

    fn send(&self, to: usize, channel: Channel, message: Vec<u8>) {
        match to == self.rank() {
            true => self.own.send(0, channel, message),
            false => self.world.send(to, channel as u8, message),
        }
    }

    fn mates(&self) -> &[usize] {
        self.mates.get().map_or(&[], Vec::as_slice)
    }

    fn is_sending(&self, channel: Option<Channel>) -> bool {
        self.world.is_sending(channel.map(|channel| channel as u8))
    }

    fn try_receive(&self, from: usize, channel: Channel) -> Option<Vec<u8>> {
        match from == self.rank() {
            true => self.own.try_receive(0, channel),
            false => self.world.try_receive(from, channel as u8),
        }
    }
}
