//! What NEP needs to know of the chemical elements from hydrogen to plutonium.

const SYMBOLS: &str = "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr Rb Sr Y Zr Nb Mo Tc \
    Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac \
    Th Pa U Np Pu";

/// Covalent radii, in pm.
const RADII: [u8; COUNT] = [
    32, 46, 120, 94, 77, 75, 71, 63, 64, 67, 140, 125, 113, 104, 110, 102, 99, 96, 176, 154, 133, 122, 121,
    110, 107, 104, 100, 99, 101, 109, 112, 109, 115, 110, 114, 117, 189, 167, 147, 139, 132, 124, 115, 113,
    113, 108, 115, 123, 128, 126, 126, 123, 132, 131, 209, 176, 162, 147, 158, 157, 156, 155, 151, 152, 151,
    150, 149, 149, 148, 153, 146, 137, 131, 123, 118, 116, 111, 112, 113, 132, 130, 130, 136, 131, 138, 142,
    201, 181, 167, 158, 152, 153, 154, 155,
];

pub(super) const COUNT: usize = 94;

/// An element's atomic number, and the length in Å that its cutoffs go with.
pub(super) fn number_and_size(symbol: &str) -> Option<[f64; 2]> {
    let place = SYMBOLS.split(' ').position(|known| known == symbol)?;
    Some([place as f64 + 1.0, f64::from(RADII[place]) * 4.0 / 300.0])
}
