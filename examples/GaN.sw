# UNITS: metal
# Gallium nitride: A. Béré and A. Serra, Phil. Mag. 86, 2159 (2006).
# An angle between unlike bonds takes the geometric mean of their epsilons.
#
# I J   K   epsilon     sigma  a    lambda  gamma  cos(theta0)      A      B     p  q  tol
Ga  Ga  Ga  1.2         2.1    1.6  32.5    1.2    -0.333333333333  7.917  0.72  4  0  0
Ga  N   N   2.17        1.695  1.8  32.5    1.2    -0.333333333333  7.917  0.72  4  0  0
N   Ga  Ga  2.17        1.695  1.8  32.5    1.2    -0.333333333333  7.917  0.72  4  0  0
N   N   N   1.2         1.3    1.8  32.5    1.2    -0.333333333333  7.917  0.72  4  0  0
Ga  Ga  N   1.61369142  0      0    32.5    0      -0.333333333333  0      0     0  0  0
Ga  N   Ga  1.61369142  0      0    32.5    0      -0.333333333333  0      0     0  0  0
N   Ga  N   1.61369142  0      0    32.5    0      -0.333333333333  0      0     0  0  0
N   N   Ga  1.61369142  0      0    32.5    0      -0.333333333333  0      0     0  0  0
