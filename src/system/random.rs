//! The host's random numbers, which follow LAMMPS's draw for draw.

use glam::DVec3;

const MODULUS: u64 = (1 << 31) - 1;

/// Park and Miller's minimal standard generator.
#[derive(Clone, Debug)]
pub(crate) struct ParkMiller {
    state: u64,
    spare_gaussian: Option<f64>,
}

impl ParkMiller {
    /// The largest seed. The next, like 0, would give only zeros.
    pub const MAX_SEED: u32 = MODULUS as u32 - 1;

    pub fn new(seed: u32) -> Self {
        Self { state: seed.into(), spare_gaussian: None }
    }

    /// A stream that depends on a point, by Jenkins's one-at-a-time hash of the signed bytes.
    pub fn at(seed: u32, point: DVec3) -> Self {
        let bytes =
            seed.to_le_bytes().into_iter().chain(point.to_array().into_iter().flat_map(f64::to_le_bytes));
        let mut hash = bytes.fold(0u32, |hash, byte| {
            let hash = hash.wrapping_add(byte as i8 as u32).wrapping_mul(1 + (1 << 10));
            hash ^ (hash >> 6)
        });
        hash = hash.wrapping_mul(1 + (1 << 3));
        hash = (hash ^ (hash >> 11)).wrapping_mul(1 + (1 << 15));
        let mut random = Self::new((hash & ((1 << 27) - 1)).max(1));
        for _ in 0..5 {
            random.uniform();
        }
        random
    }

    /// Uniform in (0, 1).
    pub fn uniform(&mut self) -> f64 {
        self.state = self.state * 16807 % MODULUS;
        self.state as f64 * (1.0 / MODULUS as f64)
    }

    /// A standard normal deviate, by Marsaglia's polar method.
    pub fn gaussian(&mut self) -> f64 {
        if let Some(spare) = self.spare_gaussian.take() {
            return spare;
        }
        loop {
            let [first, second] = [self.uniform(), self.uniform()].map(|draw| 2.0 * draw - 1.0);
            let square = first * first + second * second;
            if square < 1.0 && square > 0.0 {
                let scale = (-2.0 * square.ln() / square).sqrt();
                self.spare_gaussian = Some(first * scale);
                return second * scale;
            }
        }
    }

    /// Uniform in the cube from −½ to ½.
    pub fn centred_cube(&mut self) -> DVec3 {
        DVec3::new(self.uniform(), self.uniform(), self.uniform()) - 0.5
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The check value of Park and Miller, Commun. ACM 31, 1192 (1988).
    #[test]
    fn ten_thousandth_state_is_the_published_one() {
        let mut random = ParkMiller::new(1);
        for _ in 0..10_000 {
            random.uniform();
        }
        assert_eq!(random.state, 1_043_618_065);
    }
}
