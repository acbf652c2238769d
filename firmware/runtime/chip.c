/* The rule `chip`: every edge votes, the nearer the heavier. The score is the votes against. */

#define TALLIES ((size_t)(TALLY_BYTES / VOTE_BYTES))

/* 1 / sqrt(gap) is about root / 2^(15 + octave). */
struct inverse_root {
    uint16_t root;
    uint8_t octave;
};

static struct inverse_root invert_root(uint32_t gap)
{
    struct inverse_root found = {0, 7};
    if (gap == 0)
        gap = 1;
    for (; gap > UINT16_MAX; gap >>= 2)
        found.octave++;
    unsigned top = (unsigned)gap;
    for (; top < 0x4000; top <<= 2)
        found.octave--;
    const uint32_t left = READ_16(inverse_roots[(top >> 10) - 16]);
    const uint32_t right = READ_16(inverse_roots[(top >> 10) - 15]);
    found.root = (uint16_t)(left - ((left - right) * (top & 1023) >> 10));
    return found;
}

/* What turns a gap into a weight, for one point. */
struct scale {
    struct inverse_root best;
    uint16_t gain;
    uint32_t weightless; /* the least gap known to weigh nothing; a larger one never weighs more */
};

static struct scale find_scale(struct query *query)
{
    uint32_t least = UINT32_MAX, most = 0;
    for (size_t edge = 0; edge < EDGES; edge++) {
        const uint32_t gap = edge_gap(query, edge);
        least = gap < least ? gap : least;
        most = gap > most ? gap : most;
    }
    const struct inverse_root best = invert_root(least);
    const uint64_t gain = (uint64_t)most * SHARPNESS >> (11 + best.octave);
    const struct scale scale = {
        best, (uint16_t)(gain > UINT16_MAX ? UINT16_MAX : gain), least ? UINT32_MAX : 1};
    return scale;
}

static unsigned weigh(struct scale *scale, uint32_t gap)
{
    const struct inverse_root own = invert_root(gap);
    const unsigned root = (unsigned)own.root >> (own.octave - scale->best.octave);
    const unsigned level = (unsigned)((uint32_t)(scale->best.root - root) * scale->gain >> 16);
    if (level < 256)
        return (unsigned)READ_16(weights[level & 15]) >> (level >> 4);
    scale->weightless = gap;
    return 0;
}

static int classify(const uint8_t *x, uint32_t *score)
{
    struct query query;
    votes_t all = 0, heaviest = 0;
    size_t winner = 0;
    start_query(&query, x);
    struct scale scale = find_scale(&query);
    /* One pass over the edges counts the votes of TALLIES classes. */
    for (size_t first = 0; first < CLASSES; first += TALLIES) {
        votes_t tallies[TALLIES];
        for (size_t i = 0; i < TALLIES; i++)
            tallies[i] = 0;
        for (size_t edge = 0; edge < EDGES; edge++) {
            const uint32_t gap = edge_gap(&query, edge);
            const unsigned weight = gap < scale.weightless ? weigh(&scale, gap) : 0;
            if (weight) {
                const size_t i = (size_t)edge_vote(&query, edge) - first;
                if (i < TALLIES)
                    tallies[i] += weight;
            }
        }
        for (size_t i = 0; i < TALLIES; i++) {
            all += tallies[i];
            if (tallies[i] > heaviest)
                heaviest = tallies[i], winner = first + i;
        }
    }
    *score = (uint32_t)((all - heaviest) >> VOTE_SHIFT);
    return (int)winner;
}
