//! `compute voronoi/atom occupation`: Wigner-Seitz analysis. The atoms' places at the first evaluation become sites, and each
//! atom later belongs to the nearest.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::neighbours::Analysis;
use crate::error::ensure;
use crate::gpu::wgsl;
use crate::measure::{Names, NeighborPass, Reach};
use crate::neighbor::SiteTree;
use crate::system::{Atom, Group};

/// Lets the kernel take over from the host.
pub(super) fn give_sites(pass: &NeighborPass, group: Group, sites: &SiteTree) {
    pass.parameters.get_or_init(|| [vec![[group.0, 0, 0, 0]], sites.rows()].concat());
}

impl Analysis {
    /// Each of a group's atoms gets the count at its own first site, and that at the site where it is now. Only the atoms of
    /// `counted` have sites, and are counted.
    pub fn occupation(names: &Names, group: Group, counted: Group) -> Self {
        let pass = NeighborPass {
            sources: &[wgsl!("measure/occupation")],
            group: counted,
            reach: Reach::Nearest,
            columns: 2,
            later_rounds: 1,
            is_global: true,
            ..NeighborPass::default()
        };
        let sites = Arc::new(OnceLock::new());
        let tree = sites.clone();
        let analysis = Self::new(names, pass, move |pass, scope| {
            let system = scope.system()?;
            ensure!(
                tree.get().is_some() || system.members(counted).next().is_some(),
                "there are no atoms to take the sites from"
            );
            let tree = tree.get_or_init(|| {
                SiteTree::new(&system.cell, system.members(counted).map(|atom| (atom.id, atom.position)))
            });
            give_sites(pass, group, tree);
            let site = |atom: &Atom| if atom.is_in(counted) { tree.nearest(atom.position).0 } else { 0 };
            let (sites, mut counts): (Vec<_>, _) =
                (system.atoms.par_iter().with_min_len(256).map(site).collect(), HashMap::new());
            sites.iter().for_each(|&site| *counts.entry(site).or_insert(0.0) += 1.0);
            let count = |atom: &Atom, site| {
                counts.get(&site).copied().filter(|_| atom.is_in(group) && atom.is_in(counted)).unwrap_or(0.0)
            };
            let atoms = || system.atoms.iter();
            Ok(vec![
                atoms().map(|atom| count(atom, atom.id)).collect(),
                atoms().zip(sites).map(|(atom, site)| count(atom, site)).collect(),
            ])
        });
        analysis.with_groups([group, counted]).with_sites(sites)
    }
}
