"""PointNet and PointNet++ (Qi and others, 2017), for whole clouds and for their parts."""
