# "cuda" starts and ends on the GPU; "cuda + copies" starts and ends on the host.
OURS = ["native", "numba", "cuda", "cuda + copies"]
