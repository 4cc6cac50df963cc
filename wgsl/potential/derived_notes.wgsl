// Notes on bonds that are worked out whenever they are wanted.

fn note_at(site: Site, centre: u32, lane: u32, slot: u32) -> Note {
    let bond = bond_at(site, lane, slot);
    return Note(bond_note(centre, bond.element, bond.delta), bond.element);
}
