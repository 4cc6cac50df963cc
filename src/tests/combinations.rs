//! Random combinations of all the fixes that act on atoms end with the same bits whole, in pieces, restarted, and restarted on three ranks.

use std::collections::BTreeSet;

use crate::Simulation;
use crate::gpu::Gpu;
use crate::script::acting_fix_styles;
use crate::system::SplitMix;
use crate::testing::{data_files, over_ranks};

/// Each line is what some commands claim, a bar, and the commands. No two in a combination claim the same. A claim with a `-`
/// rules out the one without. `#` stands for an id of the line's own.
const PARTS: &str = "\
rest | fix # rest nve
rest | fix # rest nve/limit 0.008
rest | fix # rest nvt temp 500 900 0.05
rest x | fix # rest npt temp 500 900 0.05 x 0 1e4 0.3 dilate rest
rest x | fix # rest nph x 1e4 1e4 0.3
rest y -tempo | fix # rest nvt/sllod temp 500 500 0.05; fix #d all deform 1 y erate 0.05 remap v
top | fix # top nve
top | fix # top nve/noforce
top -tempo | fix # top move transrot 1 0 -1 5 5 9 0 0 1 30 units box
top -tempo | variable # atom 0.001*sin(id)*step; fix # top move variable v_# NULL NULL NULL NULL NULL
top | fix # top rigid single force 1 on off on
top | fix # top rigid/nve single
top | fix # top rigid/nvt single temp 300 900 0.05
x | fix # all press/berendsen x 0 0 1 modulus 1e6
y | fix # all deform 2 y delta 0 0.1 remap none units box
y -tempo | fix # all deform 1 y wiggle 0.2 0.1 units box
tempo | fix # all dt/reset 3 1e-4 0.003 0.01 emax 0.05 units box
| fix # rest langevin 500 900 0.1 7 tally yes zero yes scale 2 3
| fix # rest temp/berendsen 500 900 0.1
| compute # rest temp/profile 1 0 0 x 2; fix # rest temp/rescale 4 500 900 1 0.3; fix_modify # temp #
| compute # rest temp/region solid; fix # rest temp/berendsen 500 900 0.1; fix_modify # temp #
| fix # rest temp/csvr 500 900 0.1 3
| fix # rest momentum 7 linear 1 1 0 angular
| fix # rest heat 2 3
| fix # rest ehex 1 3 region solid
| fix # rest thermal/conductivity 9 x 4
| variable # equal 0.05*(ramp(4,5)-xcm(rest,x)); fix # all addforce v_# 0 0; fix_modify # virial yes
charges | variable # equal 0.2*sin(step); fix # rest efield 0.1 v_# 0 region solid
| fix # base setforce NULL 0 NULL
| fix # base aveforce 0.01 NULL -0.01
| fix # base planeforce 1 1 0
| fix # base lineforce 0 1 1
| fix # all store/force
| fix # all viscous 0.01 scale 2 2
| fix # top spring couple base 1 0 0 -9 0
| fix # rest spring/self 0.3
| fix # rest ti/spring 2 30 5
| variable # equal 15-20*time; fix # all indent 5 sphere 5 5 v_# 5 units box
| variable # equal 0.9+4*time; fix # rest wall/reflect zlo v_# units box
| fix # all wall/lj93 zlo -2 0.2 2.5 6 units box; fix_modify # virial yes energy yes
| fix # all wall/lj126 zlo -2 0.1 2.3 6 units box
| fix # all wall/lj1043 zlo -2 0.02 2.3 6 units box
| variable # equal ramp(-2,-1); fix # all wall/harmonic zlo v_# 0.2 0 4 units box
| fix # all wall/morse zlo -2 0.1 1.5 2.6 7 units box
| variable # equal 9*time; region # sphere 5 5 -6 4 side out move v_# NULL NULL units box; fix # all wall/region # lj93 0.2 2.5 5
| fix # rest recenter INIT 5.5 NULL shift rest units box
| fix # all electron/stopping 0.1 slow-stopping.txt minneigh 9
| variable # atom vx>1; group # dynamic rest var # every 4; fix # # addforce 0 0.05 0
| group # dynamic rest region base; fix # # langevin 300 300 0.1 5
| region # block 0 2 0 2 16 20 units box; fix # rest deposit 3 2 17 5 region # near 3 vz -30 -5 id next units box
| fix # rest evaporate 23 2 base 5
| region # block 8 10 8 10 20 21 units box; fix # rest deposit 2 1 29 7 region # near 3 vz 60 90 units box
charges | fix # rest atom/swap 13 10 3 900 types 1 2
| fix # rest sgcmc 19 0.1 900 0.02 randseed 5";

const SETTINGS: &str =
    "pair_style eam/alloy; pair_coeff * * Cu.eam.alloy Cu Cu; mass 2 100; thermo_modify lost ignore
region solid block INF INF INF INF 0 5.6 units box; region base block INF INF INF INF INF 1.8 units box";

struct Part {
    claims: Vec<&'static str>,
    commands: String,
}

impl Part {
    fn suits(&self, other: &Self) -> bool {
        let clash = |(one, other): (&&str, &&str)| {
            one.trim_start_matches('-') == other.trim_start_matches('-')
                && !(one.starts_with('-') && other.starts_with('-'))
        };
        !self.claims.iter().flat_map(|one| other.claims.iter().map(move |other| (one, other))).any(clash)
    }
}

fn parts() -> Vec<Part> {
    let part = |(rank, line): (usize, &'static str)| {
        let (claims, commands) = line.split_once('|').unwrap();
        Part {
            claims: claims.split_whitespace().collect(),
            commands: commands.replace('#', &format!("p{rank}")),
        }
    };
    PARTS.lines().enumerate().map(part).collect()
}

/// Combinations that between them have every part. Each moves all atoms, and has its fixes in a random order.
fn draw(seed: u64) -> Vec<String> {
    let (parts, mut random) = (parts(), SplitMix::new(seed, 0));
    let (mut unused, mut combinations): (Vec<_>, _) = ((0..parts.len()).collect(), Vec::new());
    while !unused.is_empty() {
        let mut shuffled = |mut ranks: Vec<usize>| {
            (1..ranks.len()).for_each(|last| ranks.swap(last, random.below(last + 1)));
            ranks
        };
        let mut chosen: Vec<usize> = Vec::new();
        for rank in [shuffled(unused.clone()), shuffled((0..parts.len()).collect())].concat() {
            let integrates = ["rest", "top"].iter().any(|claim| parts[rank].claims.contains(claim));
            let suits = chosen.iter().all(|&other| other != rank && parts[rank].suits(&parts[other]));
            chosen.extend((suits && (integrates || chosen.len() < 6)).then_some(rank));
        }
        unused.retain(|rank| !chosen.contains(rank));
        combinations.push(shuffled(chosen).iter().map(|&rank| parts[rank].commands.clone() + "\n").collect());
    }
    combinations
}

fn assert_same_bits(gpu: &Gpu, start: &str, fixes: &str) {
    let files = data_files();
    files.insert("slow-stopping.txt", "0.05 0.01 0.02\n500 2 3");
    let ending = |gpu: &Gpu, name: &str, commands: String| {
        let mut simulation = Simulation::new(gpu);
        simulation.set_files(files.clone());
        let script = format!(
            "{commands}\n run 80 upto start 0 stop 80 \n print \"$(ecouple) $(time) $(pe)\" file end.txt
            write_dump all custom end.dump id type x y z ix iy vx vy vz fx modify sort id format float %.17g"
        );
        pollster::block_on(simulation.script(name, &script.replace(';', "\n")))
            .unwrap_or_else(|error| panic!("{error}\nin the {name} run of\n{fixes}"));
        ["end.dump", "end.txt"].map(|name| files.get(name).unwrap())
    };
    let whole = ending(gpu, "whole", format!("{start}\n {SETTINGS}\n {fixes} restart 30 periodic"));
    let pieces = [1, 17, 46]
        .map(|last| format!("run {last} upto start 0 stop 80 \n print $(xcm(all,x)+pe)\n"))
        .concat();
    let split = format!("{start}\n {SETTINGS}\n {fixes} thermo 7 \n {pieces} write_restart saved");
    assert!(ending(gpu, "split", split) == whole, "the split run differs under\n{fixes}");
    for (file, gpu) in [("saved", gpu), ("periodic.30", gpu), ("saved", &over_ranks(gpu, 3))] {
        let restarted = ending(gpu, "restarted", format!("read_restart {file} \n {SETTINGS}\n {fixes}"));
        assert!(restarted == whole, "the run from `{file}` on {} ranks differs under\n{fixes}", gpu.ranks());
    }
}

#[test]
fn the_parts_have_every_fix() {
    let parts = parts();
    let commands = parts.iter().flat_map(|part| part.commands.split(';'));
    let styles = commands.filter_map(|command| command.trim().strip_prefix("fix ")?.split(' ').nth(2));
    // The first two of these are for minimisers, and the last has a test of its own.
    let styles: BTreeSet<_> = styles.chain(["box/relax", "neb", "enforce2d"]).collect();
    assert_eq!(styles, acting_fix_styles().collect());
}

/// `COMBINATION_SEEDS` may ask for more seeds than one.
#[test]
fn in_three_dimensions() {
    let slab = include_str!("../../tests/data/slab.in").to_owned()
        + "uncompute mix; uncompute moved; thermo_style one; region solid delete; region base delete";
    let charged = slab.replace("\nboundary", "\natom_style charge\nboundary") + "; set type 1 charge 0.5";
    let (gpu, mut failures) = (Gpu::for_tests(), 0);
    for seed in 0..std::env::var("COMBINATION_SEEDS").map_or(1, |count| count.parse().unwrap()) {
        for fixes in draw(seed) {
            let start = if fixes.contains("efield") { &charged } else { &slab };
            let check = std::panic::AssertUnwindSafe(|| assert_same_bits(&gpu, start, &fixes));
            failures += usize::from(std::panic::catch_unwind(check).is_err());
        }
    }
    assert_eq!(failures, 0);
}

#[test]
fn in_two_dimensions() {
    assert_same_bits(
        &Gpu::for_tests(),
        "units metal; dimension 2; lattice hex 2.5; region cell block 0 8 0 5 -0.5 0.5; create_box 2 cell; create_atoms 1 box
        mass * 60; velocity all create 900 1; group few id 1:6; group rest subtract all few",
        "fix a rest npt temp 900 900 0.1 iso 0 0 1; fix b few rigid single; fix c rest langevin 900 900 1 1; fix d all enforce2d\n",
    );
}
