// As much of Metal's standard library as the proof of a device's arithmetic needs, for clang on the CPU.
// It reads trials from standard input and writes their answers. src/ops/fast_math.rs writes proof.h.
#include <stdio.h>

#define constant constexpr
#define thread
#define device

template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));

template <class T> struct Lanes {
    static constexpr int count = 1;
    using Element = T;
};
template <class T, int N> struct Lanes<Vector<T, N>> {
    static constexpr int count = N;
    using Element = T;
};
template <class T> constexpr int lanes = Lanes<T>::count;

template <class T> auto lane(T value, int index) {
    if constexpr (lanes<T> == 1) return value;
    else return typename Lanes<T>::Element(value[index]);
}

// A scalar or a vector whose lanes a function gives.
template <class T, class F> T each(F function) {
    T result;
    if constexpr (lanes<T> == 1) result = function(0);
    else for (int index = 0; index < lanes<T>; index++) result[index] = function(index);
    return result;
}

// A vector from scalars and shorter vectors, or from one scalar for all lanes.
template <class T, class... Parts> T make(Parts... parts) {
    typename Lanes<T>::Element all[4] = {};
    int count = 0;
    ([&](auto part) { for (int index = 0; index < lanes<decltype(part)>; index++) all[count++] = lane(part, index); }(parts), ...);
    return each<T>([&](int index) { return all[count == 1 ? 0 : index]; });
}

template <class T, class From> T convert(From value) {
    return each<T>([&](int index) { return typename Lanes<T>::Element(lane(value, index)); });
}

template <class T, class From> T as_type(From value) { return __builtin_bit_cast(T, value); }

namespace metal {
using uint = unsigned;
using float2 = Vector<float, 2>;
using float3 = Vector<float, 3>;
using float4 = Vector<float, 4>;
using int2 = Vector<int, 2>;
using int3 = Vector<int, 3>;
using int4 = Vector<int, 4>;
using uint2 = Vector<uint, 2>;
using uint3 = Vector<uint, 3>;
using uint4 = Vector<uint, 4>;

// A vector of three that takes the room of three.
template <class T> struct Packed {
    T values[3];
    Packed() = default;
    Packed(Vector<T, 3> vector) : values{vector.x, vector.y, vector.z} {}
    operator Vector<T, 3>() const { return {values[0], values[1], values[2]}; }
    T operator[](int index) const { return values[index]; }
    Vector<T, 3> operator*(T factor) const { return Vector<T, 3>(*this) * factor; }
};
using packed_float3 = Packed<float>;
using packed_int3 = Packed<int>;
using packed_uint3 = Packed<uint>;

template <class T, class Choice> T select(T no, T yes, Choice choice) {
    return each<T>([&](int i) { return lane(choice, i) ? lane(yes, i) : lane(no, i); });
}
template <class T> T max(T a, T b) {
    if constexpr (__is_same(typename Lanes<T>::Element, float)) return each<T>([&](int i) { return __builtin_fmaxf(lane(a, i), lane(b, i)); });
    else return select(a, b, a < b);
}
template <class T> T min(T a, T b) {
    if constexpr (__is_same(typename Lanes<T>::Element, float)) return each<T>([&](int i) { return __builtin_fminf(lane(a, i), lane(b, i)); });
    else return select(a, b, b < a);
}
template <class T, class Bound> T clamp(T x, Bound low, Bound high) { return min(max(x, convert<T>(low)), convert<T>(high)); }
template <class T> T abs(T x) { return each<T>([&](int i) { return __builtin_fabsf(lane(x, i)); }); }
template <class T> T floor(T x) { return each<T>([&](int i) { return __builtin_floorf(lane(x, i)); }); }
template <class T> T rint(T x) { return each<T>([&](int i) { return __builtin_rintf(lane(x, i)); }); }
// Shader compilers take it as a product and a sum, which they may regroup.
template <class T> T fma(T a, T b, T c) { return a * b + c; }
template <class T> float dot(T a, T b) {
    float sum = 0;
    for (int index = 0; index < lanes<T>; index++) sum += a[index] * b[index];
    return sum;
}
}

template <class T, class Element> T make(metal::Packed<Element> packed) { return T(packed); }

#include "proof.h"

int main() {
    Trial trial;
    while (fread(&trial, sizeof trial, 1, stdin) == 1) {
        unsigned largest_term = 0;
        Answer found = answer(trial, largest_term);
        fwrite(&found, sizeof found, 1, stdout);
    }
}
