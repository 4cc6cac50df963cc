//! Structs and constants that are written once, in Rust, and declared to shaders from there.

use glam::{UVec2, UVec3, UVec4, Vec2, Vec3, Vec4};

/// A type that shaders have too. Sizes and offsets count 32-bit words, and follow WGSL's rules for uniform buffers.
pub(crate) trait Layout: Sized {
    const ALIGN: usize;
    const WORDS: usize;

    fn wgsl_name() -> String;

    /// Adds the WGSL declarations of this type and of those that it holds.
    fn declare(_declarations: &mut Vec<String>) {}

    /// Writes it to the start of some words.
    fn write(&self, words: &mut [u32]);

    /// Reads it from the start of some words.
    fn read(words: &[u32]) -> Self;

    fn to_words(&self) -> Vec<u32> {
        let mut words = vec![0; Self::WORDS];
        self.write(&mut words);
        words
    }

    fn zero() -> Self {
        Self::read(&vec![0; Self::WORDS])
    }

    fn declarations() -> Vec<String> {
        let mut declarations = Vec::new();
        Self::declare(&mut declarations);
        let mut seen = std::collections::HashSet::new();
        declarations.retain(|declaration| seen.insert(declaration.clone()));
        declarations
    }
}

macro_rules! scalars_and_vectors {
    ($($rust:ty => $wgsl:literal, $words:literal;)*) => {$(
        impl Layout for $rust {
            const ALIGN: usize = usize::next_power_of_two($words);
            const WORDS: usize = $words;

            fn wgsl_name() -> String {
                $wgsl.into()
            }

            fn write(&self, words: &mut [u32]) {
                words[..$words].copy_from_slice(&bytemuck::cast::<_, [u32; $words]>(*self));
            }

            fn read(words: &[u32]) -> Self {
                bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words[..$words]))
            }
        }
    )*};
}

scalars_and_vectors! {
    f32 => "f32", 1;
    u32 => "u32", 1;
    Vec2 => "vec2<f32>", 2;
    Vec3 => "vec3<f32>", 3;
    Vec4 => "vec4<f32>", 4;
    UVec2 => "vec2<u32>", 2;
    UVec3 => "vec3<u32>", 3;
    UVec4 => "vec4<u32>", 4;
}

impl<T: Layout, const N: usize> Layout for [T; N] {
    const ALIGN: usize = T::ALIGN;
    const WORDS: usize = {
        assert!(T::WORDS % 4 == 0, "an array's elements must take a multiple of 16 bytes");
        N * T::WORDS
    };

    fn wgsl_name() -> String {
        format!("array<{}, {N}>", T::wgsl_name())
    }

    fn declare(declarations: &mut Vec<String>) {
        T::declare(declarations);
    }

    fn write(&self, words: &mut [u32]) {
        self.iter().zip(words.chunks_mut(T::WORDS)).for_each(|(element, words)| element.write(words));
    }

    fn read(words: &[u32]) -> Self {
        std::array::from_fn(|index| T::read(&words[index * T::WORDS..]))
    }
}

/// Gives the offset of a struct's next member, and moves `end` past it.
pub(crate) const fn place_member<T: Layout>(end: &mut usize) -> usize {
    let offset = end.next_multiple_of(T::ALIGN);
    *end = offset + T::WORDS;
    offset
}

/// A member's declaration, and whether it starts at a multiple of 16 bytes.
pub(crate) fn declare_member<T: Layout>(name: &str) -> (String, bool) {
    (format!("{name}: {}", T::wgsl_name()), T::ALIGN == 4)
}

/// Aligning the first member makes the struct's size a multiple of 16 bytes, as uniform buffers need.
pub(crate) fn declare_struct(name: &str, members: &[(String, bool)]) -> String {
    let declare = |(place, (member, is_aligned)): (usize, &(String, bool))| {
        format!("    {}{member},\n", if place == 0 || *is_aligned { "@align(16) " } else { "" })
    };
    format!("struct {name} {{\n{}}}", members.iter().enumerate().map(declare).collect::<String>())
}

/// Defines a struct that shaders have too, under the same name or the one after `as`. Its fields may be `f32`, `u32`,
/// glam's vectors of them, other such structs, and arrays. It needs no padding.
macro_rules! shared_struct {
    ($(
        $(#[$meta:meta])*
        $vis:vis struct $name:ident $(as $wgsl:ident)? {
            $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $ty:ty),* $(,)?
        }
    )*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        $vis struct $name {
            $($(#[$field_meta])* $field_vis $field: $ty),*
        }

        impl $crate::gpu::Layout for $name {
            const ALIGN: usize = 4;
            const WORDS: usize = {
                let mut end = 0;
                $($crate::gpu::place_member::<$ty>(&mut end);)*
                usize::next_multiple_of(end, 4)
            };

            fn wgsl_name() -> String {
                [$(stringify!($wgsl),)? stringify!($name)][0].into()
            }

            fn declare(declarations: &mut Vec<String>) {
                $(<$ty as $crate::gpu::Layout>::declare(declarations);)*
                let members = [$($crate::gpu::declare_member::<$ty>(stringify!($field))),*];
                declarations.push($crate::gpu::declare_struct(&Self::wgsl_name(), &members));
            }

            fn write(&self, words: &mut [u32]) {
                let mut end = 0;
                $($crate::gpu::Layout::write(&self.$field, &mut words[$crate::gpu::place_member::<$ty>(&mut end)..]);)*
            }

            fn read(words: &[u32]) -> Self {
                let mut end = 0;
                Self { $($field: $crate::gpu::Layout::read(&words[$crate::gpu::place_member::<$ty>(&mut end)..])),* }
            }
        }
    )*};
}
pub(crate) use shared_struct;

/// Defines a module of `u32` constants, and in its `WGSL` their declarations for shaders.
macro_rules! shared_constants {
    ($(#[$meta:meta])* $vis:vis mod $module:ident { $($(#[$constant_meta:meta])* $name:ident = $value:literal;)* }) => {
        $(#[$meta])*
        #[allow(dead_code, reason = "some are for shaders alone")]
        $vis mod $module {
            $($(#[$constant_meta])* pub const $name: u32 = $value;)*
            pub const WGSL: &str = concat!($("const ", stringify!($name), " = ", $value, "u;\n"),*);
        }
    };
}
pub(crate) use shared_constants;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::Shader;

    shared_struct! {
        struct Inner { flag: u32 }
        struct Outer as Renamed {
            first: f32,
            pair: Vec2,
            triple: Vec3,
            packed: u32,
            lone: f32,
            inner: Inner,
            after: f32,
            rows: [Inner; 2],
            last: UVec3,
        }
    }

    /// naga lays the declaration out by the WGSL specification.
    #[test]
    fn a_struct_has_the_layout_that_wgsl_gives_its_declaration() {
        let uniform = Shader::new("layout", "var<uniform> outer: Renamed;");
        let (module, _) = Outer::declarations().into_iter().fold(uniform, Shader::with).reflect().unwrap();
        let (_, outer) = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some("Renamed")).unwrap();
        let naga::TypeInner::Struct { members, span } = &outer.inner else { panic!() };
        assert_eq!(*span as usize, 4 * Outer::WORDS);

        let numbered: Vec<_> = (0..Outer::WORDS as u32).collect();
        let read @ Outer { first, pair, triple, packed, lone, inner, after, rows, last } =
            Outer::read(&numbered);
        let [first, pair, triple, lone, after] = [first, pair.x, triple.x, lone, after].map(f32::to_bits);
        let offsets = [first, pair, triple, packed, lone, inner.flag, after, rows[0].flag, last.x];
        assert!(members.iter().map(|member| member.offset / 4).eq(offsets));
        assert_eq!(Outer::read(&read.to_words()), read);
    }
}
