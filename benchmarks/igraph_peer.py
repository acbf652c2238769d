"""Call igraph's C library: float64 rows on standard input; its seconds, then int64 edges, out.

This is a program of its own because the library brings a newer C++ runtime than NumPy loads.
"""

import ctypes
import sys
import time

ROW_MAJOR = 0

if __name__ == "__main__":
    igraph, shape = ctypes.CDLL(sys.argv[1]), [ctypes.c_int64(int(n)) for n in sys.argv[2:]]
    igraph.igraph_ecount.restype = ctypes.c_int64
    matrix, graph, vector = (ctypes.create_string_buffer(1024) for _ in range(3))
    igraph.igraph_matrix_init_array(matrix, sys.stdin.buffer.read(), *shape, ROW_MAJOR)
    start = time.perf_counter()
    igraph.igraph_gabriel_graph(graph, matrix)
    seconds = time.perf_counter() - start
    edges = (ctypes.c_int64 * (2 * igraph.igraph_ecount(graph)))()
    igraph.igraph_vector_int_init(vector, ctypes.c_int64(0))
    igraph.igraph_get_edgelist(graph, vector, False)
    igraph.igraph_vector_int_copy_to(vector, edges)
    sys.stdout.buffer.write(f"{seconds}\n".encode() + bytes(edges))
