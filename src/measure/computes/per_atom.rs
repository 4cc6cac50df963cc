//! The computes whose value for each atom is a formula: energies, stresses and displacements.

use crate::expr::{Expr, OfAtom};
use crate::measure::{Compute, Shape};
use crate::system::{AXES, Bias, COMPONENTS, ColumnId, Content, Group, System, Thermometer, Units};

pub(crate) struct PerAtom {
    group: Group,
    /// 0 outside the group.
    formulas: Vec<Expr>,
    stored: Option<ColumnId>,
    /// What it holds, if it is a stress.
    stress: Option<StressTerms>,
}

#[derive(Clone, Copy)]
pub(crate) struct StressTerms {
    pub kinetic: bool,
    pub pair: bool,
    /// Whether each term's virial is taken about its centroid, which gives nine components.
    pub about_centroids: bool,
}

pub(super) fn velocity(axis: usize) -> Expr {
    Expr::name(format!("v{}", AXES[axis]))
}

impl PerAtom {
    pub fn new(group: Group, formulas: impl IntoIterator<Item = Expr>) -> Self {
        let formulas = formulas.into_iter().map(|formula| formula.within(group)).collect();
        Self { group, formulas, stored: None, stress: None }
    }

    pub fn kinetic_energy(group: Group, units: Units) -> Self {
        let speed_squared = Expr::sum((0..3).map(|axis| velocity(axis).squared()));
        Self::new(group, [Expr::name("mass") * speed_squared * (0.5 * units.mvv_to_energy())])
    }

    pub fn potential_energy(group: Group, pair: bool) -> Self {
        Self::new(group, [Expr::sum(pair.then_some(OfAtom::Energy.into()))])
    }

    /// −(m v ⊗ v + W), as pressure × volume, with the part of the velocity that a thermometer sees.
    pub fn stress(group: Group, system: &System, terms: StressTerms, bias: &Thermometer) -> Self {
        let units = system.units;
        let thermal = |axis: usize| match bias {
            _ if !bias.axes.test(axis) => 0.0.into(),
            &Thermometer { bias: Bias::Drift, group, .. } => {
                let arguments = [system.groups.name(group), AXES[axis]].map(String::from);
                velocity(axis) - Expr::Query("vcm".into(), arguments.into())
            }
            _ => bias.known_bias(axis).into_iter().fold(velocity(axis), |whole, bias| whole - bias),
        };
        let component = |(index, &[row, column]): (usize, &[usize; 2])| {
            let kinetic = Expr::name("mass") * thermal(row) * thermal(column) * units.mvv_to_energy();
            let virial = if terms.about_centroids { OfAtom::Centroid(index) } else { OfAtom::Virial(index) };
            let parts = [terms.kinetic.then_some(kinetic), terms.pair.then_some(virial.into())];
            Expr::sum(parts.into_iter().flatten()) * -units.to_pressure()
        };
        let components = COMPONENTS[..if terms.about_centroids { 9 } else { 6 }].iter().enumerate();
        Self { stress: Some(terms), ..Self::new(group, components.map(component)) }
    }

    /// The three components of a column.
    pub fn stored(group: Group, column: ColumnId, content: Content) -> Self {
        let component = |axis: usize| match content {
            Content::Place => Expr::name(format!("{}u", AXES[axis])) - OfAtom::Displacement(column, axis),
            _ => OfAtom::Stored(column, axis).into(),
        };
        Self::new(group, [0, 1, 2].map(component))
    }

    /// From where the atoms are now: three components and the length.
    pub fn displacement(group: Group, system: &mut System) -> Self {
        let places = system.add_column(Content::Place);
        let components = [0, 1, 2].map(|axis| Expr::from(OfAtom::Displacement(places, axis)));
        let length = Expr::call("sqrt", [Expr::sum(components.clone().map(Expr::squared))]);
        Self { stored: Some(places), ..Self::new(group, components.into_iter().chain([length])) }
    }
}

impl Compute for PerAtom {
    fn group(&self) -> Group {
        self.group
    }

    fn shape(&self) -> Shape {
        Shape::per_atom(if self.formulas.len() == 1 { 0 } else { self.formulas.len() })
    }

    fn formulas(&self) -> &[Expr] {
        &self.formulas
    }

    fn stored(&self) -> &[ColumnId] {
        self.stored.as_slice()
    }

    fn as_stress(&self) -> Option<StressTerms> {
        self.stress
    }
}
