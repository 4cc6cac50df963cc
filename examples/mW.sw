# UNITS: real
# Monatomic water: V. Molinero and E. B. Moore, J. Phys. Chem. B 113, 4008 (2009).
#
# I  J  K   epsilon  sigma   a    lambda  gamma  cos(theta0)      A            B             p  q  tol
mW  mW  mW  6.189    2.3925  1.8  23.15   1.2    -0.333333333333  7.049556277  0.6022245584  4  0  0
