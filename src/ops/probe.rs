//! Measuring the device's transcendental functions, and choosing between them and polynomials.

use bytemuck::{Pod, Zeroable};

use super::tile::Tiled;
use crate::gpu::{Buffer, Gpu, Overrides, Result, Shader, wgsl};

const SAMPLES: usize = 1 << 14;

/// The error of `exp` that forces can bear, for each unit of 1 + |x|, and that of `log` for each unit of
/// max(1, |ln x|). Rounding the argument of `exp` costs an error that grows with |x| too, and the term that
/// it multiplies shrinks much faster. An error in `log` becomes a relative one in a power, whatever ln x is.
const BEARABLE: f64 = 6e-7;

/// The worst errors of a device's `f32` functions against `f64`, from [`probe_accuracy`].
///
/// A relative error is |device − exact| / |exact|. Perfect rounding gives up to 6e-8. A result that is not
/// finite counts as an infinite error.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Accuracy {
    /// The relative error of `sqrt(x)` for x from 2⁻²⁰ to 2²⁰.
    pub sqrt: f64,
    /// The relative error of `inverseSqrt(x)` over the same range.
    pub inverse_sqrt: f64,
    /// The relative error of `1 / x` over the same range.
    pub reciprocal: f64,
    /// The relative error of `exp(x)` for x from −20 to 20.
    pub exp: f64,
    /// The relative error of `log(x)` for x from 2⁻²⁰ to ½ and from 2 to 2²⁰.
    pub log: f64,
    /// The absolute error of `log(x)` for x from ½ to 2, where the function passes through zero.
    pub log_near_one: f64,
    /// Whether force kernels use a polynomial for `exp`: its relative error passed 6e-7 (1 + |x|).
    pub polynomial_exp: bool,
    /// Whether force kernels use a polynomial for `log`: its absolute error passed 6e-7 max(1, |ln x|).
    pub polynomial_log: bool,
}

/// `Sample` of `wgsl/ops/probe.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Sample {
    positive: f32,
    exponent: f32,
    sqrt: f32,
    inverse_sqrt: f32,
    reciprocal: f32,
    exp: f32,
    log: f32,
}

/// Evaluates the device's `sqrt`, `inverseSqrt`, reciprocal, `exp` and `log` at 16,384 arguments each, and
/// reports their worst errors. It makes a submission of its own and waits for it.
///
/// ```
/// # use moissan::{gpu::*, ops::*};
/// # pollster::block_on(async {
/// # let gpu = Gpu::new(&DeviceChoice::Best).await?;
/// let accuracy = probe_accuracy(&gpu).await?;
/// assert!(accuracy.sqrt < 1e-6);
/// # Result::Ok(()) }).unwrap();
/// ```
pub async fn probe_accuracy(gpu: &Gpu) -> Result<Accuracy> {
    Ok(Accuracy::of(&evaluate(gpu, Overrides::new()).await?))
}

fn sweep() -> Vec<Sample> {
    let sample = |i: usize| {
        // Steps of the golden ratio cover the range evenly, and share no pattern with binary fractions.
        let place = 2.0 * (i as f64 * 0.618_033_988_749_895).fract() - 1.0;
        // Every other sample is near 1 or 0, where most of a force kernel's arguments are.
        let power = place * if i.is_multiple_of(2) { 20.0 } else { 2.0 };
        Sample { positive: power.exp2() as f32, exponent: power as f32, ..Sample::zeroed() }
    };
    (0..SAMPLES).map(sample).collect()
}

fn shader() -> Shader {
    Shader::new("probe", wgsl!("ops/probe")).with(wgsl!("lib/math"))
}

async fn evaluate(gpu: &Gpu, overrides: Overrides) -> Result<Vec<Sample>> {
    let samples = Buffer::from_slice(gpu, "samples", &sweep())?;
    let buffers = [("samples", samples.binding())];
    let probe = Tiled::new(gpu, shader(), overrides).dispatch("probe", &buffers, SAMPLES as u64, 1)?;
    let mut recorder = gpu.recorder();
    recorder.dispatch(&probe);
    let results = recorder.read(&samples)?;
    recorder.submit()?;
    results.get().await
}

impl Accuracy {
    fn of(samples: &[Sample]) -> Self {
        let absolute = |found: f32, exact: f64| {
            if found.is_finite() { (f64::from(found) - exact).abs() } else { f64::INFINITY }
        };
        let relative = |found, exact: f64| absolute(found, exact) / exact.abs();
        let mut worst = Self::default();
        for sample in samples {
            let (x, exponent) = (f64::from(sample.positive), f64::from(sample.exponent));
            worst.sqrt = worst.sqrt.max(relative(sample.sqrt, x.sqrt()));
            worst.inverse_sqrt = worst.inverse_sqrt.max(relative(sample.inverse_sqrt, x.sqrt().recip()));
            worst.reciprocal = worst.reciprocal.max(relative(sample.reciprocal, x.recip()));

            let exp_error = relative(sample.exp, exponent.exp());
            worst.exp = worst.exp.max(exp_error);
            worst.polynomial_exp |= exp_error > BEARABLE * (1.0 + exponent.abs());

            let log_error = absolute(sample.log, x.ln());
            if (0.5..=2.0).contains(&x) {
                worst.log_near_one = worst.log_near_one.max(log_error);
            } else {
                worst.log = worst.log.max(log_error / x.ln().abs());
            }
            worst.polynomial_log |= log_error > BEARABLE * x.ln().abs().max(1.0);
        }
        worst
    }

    /// The constants for a shader that includes `wgsl/lib/math.wgsl`.
    pub(super) fn overrides(&self) -> Overrides {
        Overrides::new().set("POLYNOMIAL_EXP", self.polynomial_exp).set("POLYNOMIAL_LOG", self.polynomial_log)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::{INVOCATION_WGSL, assert_layout};

    /// The verdict on a device that rounds perfectly, but for what `spoil` does.
    fn verdict(spoil: impl Fn(&mut Sample)) -> Accuracy {
        let mut samples = sweep();
        for sample in &mut samples {
            let x = f64::from(sample.positive);
            [sample.sqrt, sample.inverse_sqrt, sample.reciprocal, sample.exp, sample.log] =
                [x.sqrt(), 1.0 / x.sqrt(), 1.0 / x, f64::from(sample.exponent).exp(), x.ln()]
                    .map(|y| y as f32);
            spoil(sample);
        }
        Accuracy::of(&samples)
    }

    #[test]
    fn a_sample_has_its_shaders_layout() {
        let shader = shader().with(wgsl!("ops/tile")).with(INVOCATION_WGSL);
        assert_layout!(
            shader,
            "Sample",
            Sample { positive, exponent, sqrt, inverse_sqrt, reciprocal, exp, log }
        );
    }

    #[test]
    fn errors_that_forces_can_bear_keep_the_devices_functions() {
        let found = verdict(|sample| {
            sample.exp *= 1.0 + (2.0 + 1.2 * sample.exponent.abs()) * f32::EPSILON;
            sample.log += 3.6e-7;
        });
        assert!(found.exp > 2e-6 && found.log_near_one > 3e-7 && found.sqrt < 6e-8, "{found:?}");
        assert!(!found.polynomial_exp && !found.polynomial_log, "{found:?}");
    }

    #[test]
    fn each_coarse_or_broken_function_is_replaced() {
        let choices = |found: Accuracy| [found.polynomial_exp, found.polynomial_log];
        assert_eq!(choices(verdict(|sample| sample.exp *= 1.0 + 2e-6)), [true, false]);
        assert_eq!(choices(verdict(|sample| sample.log += 2e-6)), [false, true]);
        assert_eq!(choices(verdict(|sample| sample.exp = f32::NAN)), [true, false]);
    }

    #[test]
    fn the_polynomials_are_accurate() {
        let overrides = verdict(|sample| (sample.exp, sample.log) = (0.0, 0.0)).overrides();
        let found = Accuracy::of(&pollster::block_on(evaluate(&Gpu::for_tests(), overrides)).unwrap());
        assert!(!found.polynomial_exp && !found.polynomial_log, "{found:?}");
        assert!(found.exp < 3e-7 && found.log < 3e-7 && found.log_near_one < 2e-7, "{found:?}");
    }
}
