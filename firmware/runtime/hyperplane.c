/* The rule `hyperplane`: the vote of the edge with the nearest midpoint, scored by its gap. */

static int classify(const uint8_t *x, uint32_t *score)
{
    struct query query;
    size_t nearest = 0;
    uint32_t least = UINT32_MAX;
    start_query(&query, x);
    for (size_t edge = 0; edge < EDGES; edge++) {
        const uint32_t gap = edge_gap(&query, edge);
        if (gap < least)
            least = gap, nearest = edge;
    }
    *score = least;
    return edge_vote(&query, nearest);
}
