# UNITS: metal
# Silicon: F. H. Stillinger and T. A. Weber, Phys. Rev. B 31, 5262 (1985).
# The paper's 50 kcal/mol is given as the 2.1683 eV that is in common use.
#
# I  J  K   epsilon  sigma   a    lambda  gamma  cos(theta0)      A            B             p  q  tol
Si  Si  Si  2.1683   2.0951  1.8  21      1.2    -0.333333333333  7.049556277  0.6022245584  4  0  0
