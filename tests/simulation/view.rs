//! Pictures, read back pixel by pixel.

use moissan::gpu::{Buffer, wgpu};
use moissan::view::{Colouring, Look, Viewer};
use pollster::block_on;

use crate::{command, crystal, gpu, rows_of};

const SIDE: u32 = 192;
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

fn picture(viewer: &mut Viewer, look: &Look) -> Vec<[u8; 4]> {
    let size = wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 };
    let texture = gpu().device().create_texture(&wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: FORMAT,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    viewer.draw(&texture, look).unwrap();
    let pixels = Buffer::zeroed(gpu(), "pixels", (SIDE * SIDE) as usize).unwrap();
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIDE), ..Default::default() };
    let mut recorder = gpu().recorder();
    let copy = wgpu::TexelCopyBufferInfo { buffer: pixels.raw(), layout };
    recorder.encoder().copy_texture_to_buffer(texture.as_image_copy(), copy, size);
    recorder.submit().unwrap();
    block_on(pixels.read(gpu())).unwrap()
}

fn count(pixels: &[[u8; 4]], chosen: fn(i32, i32, i32) -> bool) -> usize {
    pixels.iter().filter(|&&[red, green, blue, _]| chosen(red.into(), green.into(), blue.into())).count()
}

#[test]
fn atoms_appear_with_the_first_run_and_a_slice_hides_some() {
    let (mut simulation, _) = crystal("");
    let (mut viewer, mut look) = (Viewer::new(&simulation, FORMAT).unwrap(), Look::default());
    let mut blue = |look: &Look| count(&picture(&mut viewer, look), |red, _, blue| blue > red + 20);
    assert_eq!(blue(&look), 0);
    command(&mut simulation, "run 0");
    let whole = blue(&look);
    assert!(whole > (SIDE * SIDE / 5) as usize, "{whole}");
    look.slice = 0.3;
    assert!((whole / 4..whole * 3 / 4).contains(&blue(&look)));
    look.slice = 0.0;
    assert_eq!(blue(&look), 0);
}

/// An atom of the paper's diamond lattice has four neighbours and −4.3366 eV, and one beside a vacancy three quarters
/// of each.
#[test]
fn colours_mark_the_neighbours_of_vacancies() {
    let (mut simulation, _) = crystal("");
    let (mut viewer, mut look) = (Viewer::new(&simulation, FORMAT).unwrap(), Look::default());
    command(&mut simulation, "run 0");
    look.colouring = Colouring::Coordination;
    let is_green = |red, green, blue| green > red + 25 && green > blue + 8;
    assert_eq!(count(&picture(&mut viewer, &look), is_green), 0);

    command(&mut simulation, "group gone id 1:216:24 \n delete_atoms group gone \n run 0");
    assert!(count(&picture(&mut viewer, &look), is_green) > 200);
    let mut labels = |look: &Look| -> Vec<_> {
        block_on(viewer.legend(look)).unwrap().into_iter().map(|swatch| swatch.label).collect()
    };
    assert_eq!(labels(&look), ["≤2", "3", "4", "5", "≥6"]);
    look.colouring = Colouring::Energy;
    assert_eq!(labels(&look), ["-4.34", "-4.07", "-3.79", "-3.52", "-3.25"]);
    assert!(count(&picture(&mut viewer, &look), |red, _, blue| red > blue + 40) > 200);
}

#[test]
fn drawing_during_a_run_changes_no_bit() {
    let run = "velocity all scale 9000 \n fix move all nve \n thermo 5 \n run 300 \n write_restart end";
    let (mut simulation, files) = crystal("");
    let (mut viewer, mut look) = (Viewer::new(&simulation, FORMAT).unwrap(), Look::default());
    let rows = rows_of(&mut simulation);
    std::thread::scope(|threads| {
        threads.spawn(move || command(&mut simulation, run));
        for row in rows {
            look.colouring = if row.step % 2 == 0 { Colouring::Energy } else { Colouring::Coordination };
            picture(&mut viewer, &look);
        }
    });
    assert!(files.get("end").unwrap() == crystal(run).1.get("end").unwrap());
}

#[test]
fn the_picture_follows_atoms_that_go_and_come() {
    let (mut simulation, _) =
        crystal("fix pump all evaporate 2 999 cell 1 \n displace_atoms all move 0.01 0 0");
    let mut viewer = Viewer::new(&simulation, FORMAT).unwrap();
    let mut after = |commands| {
        command(&mut simulation, commands);
        picture(&mut viewer, &Look::default())
    };
    let (full, empty) = (after("run 1"), after("run 1"));
    let one = after(
        "unfix pump \n region spot block 1 1 1 1 1 1 \n fix rain all deposit 1 1 1 1 region spot \n run 1",
    );
    let changed = |pixels: &[[u8; 4]]| pixels.iter().zip(&empty).filter(|(one, other)| one != other).count();
    assert!(changed(&one) > 0 && changed(&full) > 20 * changed(&one));
}
