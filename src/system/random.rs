//! The host's random numbers.

use glam::DVec3;

const MODULUS: u64 = (1 << 31) - 1;

/// Park and Miller's minimal standard generator, which follows LAMMPS's velocities draw for draw.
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

/// The SplitMix64 generator, for every choice that need not match LAMMPS's.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct SplitMix(u64);

impl SplitMix {
    /// One of the many independent streams that a seed has, such as that of an atom's id or of a step.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self(Self(Self(seed).bits() ^ stream).bits())
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Uniform in (0, 1).
    pub fn uniform(&mut self) -> f64 {
        ((self.bits() >> 12) as f64 + 0.5) / 2f64.powi(52)
    }

    /// One of the whole numbers under a count, which must not be 0.
    pub fn below(&mut self, count: usize) -> usize {
        (self.uniform() * count as f64) as usize % count
    }

    /// Some of a list's entries, each set of that size with the same chance.
    pub fn subset<T>(&mut self, mut entries: Vec<T>, count: usize) -> Vec<T> {
        (0..count.min(entries.len())).map(|_| entries.swap_remove(self.below(entries.len()))).collect()
    }

    /// Uniform in the cube from 0 to 1.
    pub fn cube(&mut self) -> DVec3 {
        DVec3::new(self.uniform(), self.uniform(), self.uniform())
    }

    pub fn gaussian(&mut self) -> f64 {
        (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }

    /// The sum of the squares of `count` normal deviates, by Marsaglia and Tsang's method for gamma variates.
    pub fn chi_squared(&mut self, count: f64) -> f64 {
        if count < 2.0 {
            return count * self.gaussian().powi(2);
        }
        let d = 0.5 * count - 1.0 / 3.0;
        loop {
            let x = self.gaussian();
            let v = (1.0 + x / (9.0 * d).sqrt()).powi(3);
            if v > 0.0 && self.uniform().ln() < 0.5 * x * x + d * (1.0 - v + v.ln()) {
                return 2.0 * d * v;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chi_squared_has_its_mean_and_variance() {
        const DRAWS: u64 = 40_000;
        for count in [1.0, 2.0, 7.0, 3e6] {
            let draws: Vec<_> =
                (0..DRAWS).map(|stream| SplitMix::new(5, stream).chi_squared(count) - count).collect();
            let mean = |power| draws.iter().map(|draw| draw.powi(power)).sum::<f64>() / DRAWS as f64;
            assert!(
                mean(1).abs() < 0.02 * (2.0 * count).sqrt() && (mean(2) / (2.0 * count) - 1.0).abs() < 0.07,
                "{count}"
            );
        }
    }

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
