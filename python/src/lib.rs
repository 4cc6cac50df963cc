//! `moissan._native`: the typed API with NumPy arrays. The Python files beside it make it pleasant to use.

mod batch;
mod engine;
mod listening;

use std::ffi::OsString;

use moissan::gpu::{DeviceChoice, Gpu};
use pyo3::prelude::*;

pyo3::create_exception!(
    moissan,
    Error,
    pyo3::exceptions::PyRuntimeError,
    "What the engine has refused, or failed at."
);

/// The exception for an error, with its parts as attributes.
fn raise(error: moissan::Error) -> PyErr {
    let text = error.to_string();
    let exception = Error::new_err(text.strip_prefix("ERROR: ").unwrap_or(&text).to_owned());
    let described = Python::attach(|py| {
        let value = exception.value(py);
        value.setattr("message", error.message())?;
        value.setattr("advice", error.advice())?;
        value.setattr("places", error.places().collect::<Vec<_>>())
    });
    described.err().unwrap_or(exception)
}

/// An open GPU, with its compiled kernels.
#[pyclass(frozen, module = "moissan._native")]
struct Device(Gpu);

#[pymethods]
impl Device {
    #[new]
    fn new(py: Python<'_>, choice: Option<&str>) -> PyResult<Self> {
        let choice = choice.map_or(DeviceChoice::Best, DeviceChoice::from);
        py.detach(|| pollster::block_on(Gpu::new(&choice))).map(Self).map_err(|error| raise(error.into()))
    }

    fn is_software(&self) -> bool {
        self.0.is_software()
    }

    fn name(&self) -> String {
        self.0.name().to_string()
    }
}

/// Runs the `moissan` command, and returns its exit status.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| moissan::cli::main(arguments))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("Error", module.py().get_type::<Error>())?;
    module.add_class::<batch::Batch>()?;
    module.add_class::<Device>()?;
    module.add_class::<engine::Engine>()?;
    module.add_function(wrap_pyfunction!(main, module)?)
}
