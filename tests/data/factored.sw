# Invented. Each angle's lambda is the product of 4 for X-X, 5 for X-Y and 6 for Y-Y, and its cosine is the centre's.
X X X 2 2.0951 1.80 16 1.20 -0.33 7.5 0.60 4.0 0.0 0.0
Y Y Y 2 1.9    1.70 36 0.90 -0.20 6.5 0.92 4.0 0.0 0.003
X Y Y 2 2.14   1.85 25 1.10 -0.33 6.8 0.58 4.6 0.4 0.0
Y X X 2 2.14   1.85 25 1.10 -0.20 6.8 0.58 4.6 0.4 0.0
X X Y 2 0      0    20 0    -0.33 0   0    0   0   0
X Y X 2 0      0    20 0    -0.33 0   0    0   0   0
Y X Y 2 0      0    30 0    -0.20 0   0    0   0   0
Y Y X 2 0      0    30 0    -0.20 0   0    0   0   0
