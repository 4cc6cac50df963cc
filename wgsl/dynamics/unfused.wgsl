// For a stage that does not start with the work of global.wgsl.

fn before_stage(site: Site) {}
