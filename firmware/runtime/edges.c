/* What a support edge says of the point x: how far its midpoint is, and which end is nearer. */

/* Tallies of votes may take half of the scratch, or what the distances leave. */
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define TALLY_ROOM (SCRATCH_SIZE - LESSER(4L * VERTICES, SCRATCH_SIZE / 2))
#define TALLY_BYTES LESSER(1L * CLASSES * VOTE_BYTES, TALLY_ROOM)
#define KEPT LESSER(VERTICES, (SCRATCH_SIZE - TALLY_BYTES) / 4)
#if SCRATCH_SIZE < 16
#error "the scratch must be at least 16 bytes"
#endif

/* The distances to the first KEPT vertices are worked out once; any other as it is needed. */
struct query {
    const uint8_t *x;
#if KEPT < VERTICES
    size_t recent;            /* edges come sorted, so one first end serves many in a row */
    uint32_t recent_distance;
#endif
    uint32_t kept[KEPT];
};

static uint32_t distance(const uint8_t *x, size_t vertex)
{
    return add_squares(x, VERTEX(vertex), DIMENSIONS, 0);
}

static void start_query(struct query *query, const uint8_t *x)
{
    query->x = x;
    for (size_t vertex = 0; vertex < KEPT; vertex++)
        query->kept[vertex] = distance(x, vertex);
#if KEPT < VERTICES
    query->recent = 0;
    query->recent_distance = query->kept[0];
#endif
}

static inline uint32_t distance_to(const struct query *query, size_t vertex)
{
#if KEPT < VERTICES
    if (vertex >= KEPT)
        return distance(query->x, vertex);
#endif
    return query->kept[vertex];
}

/* Four times the squared distance to the edge's midpoint. */
static inline uint32_t edge_gap(struct query *query, size_t edge)
{
    const size_t a = READ_VERTEX_NUMBER(edge_ends[2 * edge]);
    const size_t b = READ_VERTEX_NUMBER(edge_ends[2 * edge + 1]);
#if KEPT < VERTICES
    if (a != query->recent)
        query->recent = a, query->recent_distance = distance_to(query, a);
    const uint32_t to_a = query->recent_distance;
#else
    const uint32_t to_a = query->kept[a];
#endif
    return 2 * (to_a + distance_to(query, b)) - READ_EDGE_LENGTH(edge_lengths[edge]);
}

/* The class of the edge's nearer end. */
static int edge_vote(const struct query *query, size_t edge)
{
    const size_t a = READ_VERTEX_NUMBER(edge_ends[2 * edge]);
    const size_t b = READ_VERTEX_NUMBER(edge_ends[2 * edge + 1]);
    return class_at(distance_to(query, a) <= distance_to(query, b) ? a : b, 1);
}
