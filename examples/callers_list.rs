//! Stillinger-Weber forces for a code that has its own periodic box, ghosts and neighbour list.

use glam::{Vec3, vec3};
use moissan::forces::{NeighborList, Result, StillingerWeber, Tally};
use moissan::gpu::{Buffer, DeviceChoice, Gpu};
use moissan::ops::{clear, from_fixed};

/// Stillinger and Weber's silicon, in eV and Å.
const SILICON: &str = "Si Si Si 2.1683 2.0951 1.8 21 1.2 -0.333333333333 7.049556277 0.6022245584 4 0 0";
const LATTICE: f32 = 5.431;
const SKIN: f32 = 1.0;

fn main() -> Result<()> {
    pollster::block_on(run())
}

/// One cubic cell of the diamond lattice, then its 26 periodic images as ghosts.
fn cell_and_ghosts() -> Vec<Vec3> {
    let faces = [Vec3::ZERO, vec3(0.0, 0.5, 0.5), vec3(0.5, 0.0, 0.5), vec3(0.5, 0.5, 0.0)];
    let cell = [faces, faces.map(|site| site + 0.25)].concat();
    let shifts = (0..27).map(|n| Vec3::from_array([n % 3, n / 3 % 3, n / 9].map(|k| [0.0, 1.0, -1.0][k])));
    shifts.flat_map(|shift| cell.iter().map(move |&site| (site + shift) * LATTICE)).collect()
}

async fn run() -> Result<()> {
    const OWNED: usize = 8;
    let gpu = Gpu::new(&DeviceChoice::Best).await?;
    let silicon = StillingerWeber::parse(SILICON, &["Si"])?;
    let atoms = cell_and_ghosts();

    let reach = silicon.cutoff() as f32 + SKIN;
    let (mut offsets, mut entries) = (vec![0], Vec::new());
    for i in 0..OWNED {
        let near = (0..atoms.len()).filter(|&j| j != i && atoms[i].distance(atoms[j]) < reach);
        entries.extend(near.map(|j| j as u32));
        offsets.push(entries.len() as u32);
    }
    let owned = Buffer::from_slice(&gpu, "owned", &Vec::from_iter(0..OWNED as u32))?;
    let offsets = Buffer::from_slice(&gpu, "offsets", &offsets)?;
    let entries = Buffer::from_slice(&gpu, "entries", &entries)?;
    let positions = Buffer::zeroed(&gpu, "positions", atoms.len())?;
    let sums = Buffer::zeroed(&gpu, "forces", 3 * atoms.len())?;

    let builder = silicon.forces(&positions, NeighborList::packed(&owned, &offsets, &entries), &sums);
    let forces = builder.energy(Tally::Total).virial(Tally::Total).build(&gpu).await?;
    let reset = clear(&gpu, &[sums.binding()])?;

    println!("shift (Å)  energy (eV/atom)  force (eV/Å)  pressure (eV/Å³)");
    for shift in [0.0, 0.1, 0.2] {
        // Atom 0 and its ghosts move along x. The fourth component is the type.
        let moved = |(i, atom): (usize, &Vec3)| {
            [atom.x + if i % OWNED == 0 { shift } else { 0.0 }, atom.y, atom.z, 0.0]
        };
        positions.write(&gpu, 0, &Vec::from_iter(atoms.iter().enumerate().map(moved)))?;
        let mut recorder = gpu.recorder();
        recorder.dispatch(&reset);
        recorder.dispatch(forces.dispatch());
        let planes = recorder.read(&sums)?;
        recorder.submit()?;

        let totals = forces.check(&gpu).await?;
        let energy = totals.energy.unwrap_or_default() / OWNED as f64;
        let trace: f64 = totals.virial.unwrap_or_default()[..3].iter().sum();
        // Folding the ghosts back as integers is exact.
        let force = from_fixed(planes.get().await?[..atoms.len()].iter().step_by(OWNED).sum());
        println!(
            "{shift:9.1} {energy:17.5} {force:13.5} {:17.5}",
            trace / (3.0 * f64::from(LATTICE).powi(3))
        );
    }
    Ok(())
}
