//! Taking [`Sums`] on the GPU: the host's side of `wgsl/measure/sums.wgsl`.

use super::Sums;
use super::formula_kernel::{GROUP_SIZE, Lowered, Lowerer, Measured};
use crate::domain::add_up;
use crate::error::Result;
use crate::expr::Expr;
use crate::gpu::{Buffer, Dispatch, wgsl};
use crate::ops::clear;
use crate::potential::Parts;
use crate::system::AXES;

const LIMBS: usize = 13;
/// The words that a sum takes in a sample.
const WORDS: usize = 8;
/// The sums that fit a workgroup's memory, and the most that one kernel takes.
const CACHED_SUMS: usize = 256;
const MAX_SUMS: usize = 8192;

/// Sums that have been turned into WGSL.
pub(super) struct Summing {
    /// The terms, then the bin.
    pub formulas: Lowered,
    /// What finds the corner that they measure from, if they do: the highest unwrapped coordinates among their atoms.
    corner: Option<Box<(Sums, Summing)>>,
}

impl Summing {
    /// `None` if the GPU cannot take them.
    pub fn new(sums: &Sums, lowerer: &mut Lowerer<'_>) -> Option<Self> {
        let fits = sums.terms.len() <= CACHED_SUMS && sums.bins * sums.terms.len() <= MAX_SUMS;
        let (formulas, mut corner) = (fits.then(|| lowerer.lower_all(sums.formulas()))??, None);
        if formulas.needs_corner {
            let places = AXES.map(|axis| Expr::name(format!("{axis}u"))).into();
            let highest = Sums { terms: places, maxima: true, ..sums.clone() };
            let finder = Self::new(&highest, lowerer)?;
            corner = Some(Box::new((highest, finder)));
        }
        Some(Self { formulas, corner })
    }

    /// The kernels that leave the sums at an offset in the tick's slot.
    pub fn kernels(&self, sums: &Sums, measured: &Measured<'_>, offset: usize) -> Result<Vec<Dispatch>> {
        let (mut kernels, mut corner) = (Vec::new(), None);
        if let Some((highest, finder)) = self.corner.as_deref() {
            let (gather, totals) = finder.gather(highest, measured, None, None)?;
            kernels = [vec![clear(&measured.state.gpu, &[totals.binding()])?], gather].concat();
            corner = Some(totals);
        }
        kernels.extend(self.gather(sums, measured, corner.as_ref(), Some(offset))?.0);
        Ok(kernels)
    }

    /// The kernels that gather the sums in a buffer and, given an offset, hand them over; and that buffer.
    fn gather(
        &self,
        sums: &Sums,
        measured: &Measured<'_>,
        corner: Option<&Buffer<Parts>>,
        offset: Option<usize>,
    ) -> Result<(Vec<Dispatch>, Buffer<Parts>)> {
        let (state, count, (terms, bin)) =
            (measured.state, sums.bins * sums.terms.len(), self.formulas.wgsl.split_at(sums.terms.len()));
        let adding: String = terms
            .iter()
            .enumerate()
            .map(|(index, term)| format!("    add_term({index}u, {term});\n"))
            .collect();
        let totals = Buffer::zeroed(&state.gpu, "sums", count * LIMBS)?;
        let kernels = self.formulas.kernels(measured, "sums", |assembly| {
            let assembly = assembly
                .source(wgsl!("measure/sums"))
                .source(format!(
                    "fn bin_of_atom() -> f32 {{ return {}; }}\nfn add_terms() {{\n{adding}}}\n",
                    bin[0]
                ))
                .set("GROUP", sums.group.0)
                .set("BINS", sums.bins as u32)
                .set("TERMS", sums.terms.len() as u32)
                .set("MAXIMA", sums.maxima)
                .set("CACHED_BINS", (CACHED_SUMS / sums.terms.len()).min(sums.bins).min(16) as u32)
                .bind("totals", &totals);
            let assembly =
                corner.into_iter().fold(assembly, |assembly, corner| assembly.bind("corner", corner));
            let mut kernels = vec![assembly.dispatch("gather", state.slots().div_ceil(GROUP_SIZE))?];
            let (all, gpu) = (&[totals.binding()], &state.gpu);
            kernels.push(if sums.maxima { add_up(gpu, &[], all) } else { add_up(gpu, all, &[]) }?);
            if let Some(offset) = offset {
                kernels.push(
                    assembly
                        .set("OFFSET", offset as u32)
                        .dispatch("hand_over", count.div_ceil(GROUP_SIZE))?,
                );
            }
            Ok(kernels)
        })?;
        Ok((kernels, totals))
    }
}

impl Sums {
    pub(super) fn words(&self) -> usize {
        self.bins * self.terms.len() * WORDS
    }

    /// The inverse of the kernel `hand_over`.
    pub(super) fn decode(&self, words: &[u32]) -> Vec<Vec<f64>> {
        let value = |words: &[u32]| match (words[6] as usize, words[4]) {
            (highest, _) if highest == LIMBS - 1 => f64::NAN,
            (_, 0) if self.maxima => Self::LOWEST,
            (_, key) if self.maxima => {
                f32::from_bits(if key >> 31 == 1 { key ^ 1 << 31 } else { !key }).into()
            }
            (highest, _) => {
                let limbs = words[..6].chunks(2).rev();
                let exact = limbs.fold(0, |sum, limb| {
                    (sum << 24) + (i128::from(limb[1] as i32) << 32) + i128::from(limb[0])
                });
                exact as f64 * 2f64.powi(24 * (highest as i32 - 2) - 150)
            }
        };
        let bins = words[..self.words()].chunks(self.terms.len() * WORDS);
        bins.map(|bin| bin.chunks(WORDS).map(value).collect()).collect()
    }
}
