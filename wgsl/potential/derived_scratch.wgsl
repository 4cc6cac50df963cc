// Scratch for each neighbour that is worked out whenever it is wanted.

fn scratch_at(site: Site, centre: u32, lane: u32, slot: u32) -> Scratch {
    let neighbor = neighbor_at(site, lane, slot);
    return Scratch(neighbor_scratch(centre, neighbor.element, neighbor.delta), neighbor.element);
}
