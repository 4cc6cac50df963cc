//! Loading an MPI library, without its header.
//!
//! There are three binary interfaces: MPICH's, which Intel's, Cray's and MVAPICH share, Open MPI's, and that of the MPI-5 standard. Their handles are
//! 32-bit constants, addresses and pointer-sized constants. On 64-bit machines each is passed as one word, so the same signatures serve all.

use std::ffi::{c_char, c_int, c_void};
use std::path::Path;

use libloading::Library;

/// A communicator, a datatype or a request.
pub(crate) type Handle = usize;

macro_rules! functions {
    ($($field:ident = $symbol:literal ($($argument:ty),*);)*) => {
        /// Each returns 0. By MPI's default, a failure ends the job instead of returning.
        pub(crate) struct Functions {
            $(pub $field: unsafe extern "C" fn($($argument),*) -> c_int,)*
        }

        impl Functions {
            fn find(library: &'static Library) -> Result<Self, libloading::Error> {
                // SAFETY: these are the signatures of the MPI standard, and the library is never unloaded.
                Ok(Self { $($field: *unsafe { library.get($symbol.as_bytes()) }?,)* })
            }
        }
    };
}

functions! {
    init_thread = "MPI_Init_thread" (*mut c_int, *mut c_void, c_int, *mut c_int);
    finalize = "MPI_Finalize" ();
    abort = "MPI_Abort" (Handle, c_int);
    comm_rank = "MPI_Comm_rank" (Handle, *mut c_int);
    comm_size = "MPI_Comm_size" (Handle, *mut c_int);
    comm_split_type = "MPI_Comm_split_type" (Handle, c_int, c_int, Handle, *mut Handle);
    comm_free = "MPI_Comm_free" (*mut Handle);
    get_processor_name = "MPI_Get_processor_name" (*mut c_char, *mut c_int);
    isend = "MPI_Isend" (*const u8, c_int, Handle, c_int, c_int, Handle, *mut Handle);
    test = "MPI_Test" (*mut Handle, *mut c_int, Handle);
    iprobe = "MPI_Iprobe" (c_int, c_int, Handle, *mut c_int, Handle);
    recv = "MPI_Recv" (*mut u8, c_int, Handle, c_int, c_int, Handle, Handle);
}

/// What `mpi.h` would define.
pub(crate) struct Constants {
    pub comm_world: Handle,
    pub byte: Handle,
    pub info_null: Handle,
    pub status_ignore: Handle,
    pub comm_type_shared: c_int,
    pub thread_serialized: c_int,
}

const MPICH: Constants = Constants {
    comm_world: 0x4400_0000,
    byte: 0x4c00_010d,
    info_null: 0x1c00_0000,
    status_ignore: 1,
    comm_type_shared: 1,
    thread_serialized: 2,
};

const STANDARD: Constants = Constants {
    comm_world: 0x101,
    byte: 0x247,
    info_null: 0x130,
    status_ignore: 0,
    comm_type_shared: 221,
    thread_serialized: 2048,
};

fn of_open_mpi(library: &Library) -> Option<Constants> {
    // SAFETY: only the address is taken.
    let address =
        |name: &str| unsafe { library.get::<*mut c_void>(name.as_bytes()) }.ok().map(|at| *at as Handle);
    Some(Constants {
        comm_world: address("ompi_mpi_comm_world")?,
        byte: address("ompi_mpi_byte")?,
        info_null: address("ompi_mpi_info_null")?,
        status_ignore: 0,
        comm_type_shared: 0,
        thread_serialized: 2,
    })
}

fn open(path: &Path) -> Result<Library, libloading::Error> {
    // Open MPI's plugins look for its symbols among the process's.
    #[cfg(unix)]
    let open = |path| {
        use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};
        // SAFETY: an MPI library does nothing as it is loaded that a program which links to it would not have it do.
        unsafe { Library::open(Some(path), RTLD_LAZY | RTLD_GLOBAL) }.map(Into::into)
    };
    // SAFETY: as above.
    #[cfg(not(unix))]
    let open = |path| unsafe { Library::new(path) };
    open(path)
}

pub(crate) fn load(path: &Path) -> Result<(Functions, Constants), libloading::Error> {
    let library = Box::leak(Box::new(open(path)?));
    // MPICH's own library has the standard's functions too, so only the name tells them apart.
    let is_standard = path.file_name().is_some_and(|name| name.to_string_lossy().contains("mpi_abi"));
    let constants = if is_standard { STANDARD } else { of_open_mpi(library).unwrap_or(MPICH) };
    Ok((Functions::find(library)?, constants))
}
