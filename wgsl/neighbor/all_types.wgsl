// For a force field's only term, whose elements the atoms carry, and which acts between all of them.

fn term_element(position: vec4<u32>) -> u32 {
    return element_of(position);
}

fn term_has(position: vec4<u32>) -> bool {
    return true;
}

fn term_acts_between(here: vec4<u32>, there: vec4<u32>) -> bool {
    return true;
}
