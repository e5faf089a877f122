// A stable merge sort of ids, which are never negative. Each element counts those that go before it.
#include "common.cuh"

KERNEL sort_blocks(const i64* keys, i64 count, i64* sorted, i64* order) {
    __shared__ i64 block_keys[BLOCK];
    int t = threadIdx.x;
    for (i64 first = (i64)blockIdx.x * blockDim.x; first < count; first += (i64)gridDim.x * blockDim.x) {
        int size = (int)min((i64)blockDim.x, count - first);
        if (t < size) block_keys[t] = keys[first + t];
        __syncthreads();
        if (t < size) {
            i64 key = block_keys[t], place = first;
            for (int other = 0; other < size; ++other) place += block_keys[other] < key + (other < t);
            sorted[place] = key;
            order[place] = first + t;
        }
        __syncthreads();
    }
}

// Merges each pair of sorted runs. `run` is a power of two, and on a tie the left run goes first.
KERNEL merge_runs(const i64* keys, const i64* order, i64 count, i64 run, i64* merged_keys, i64* merged_order) {
    GRID_LOOP(i, count) {
        i64 own = i & -run, other = own ^ run, key = keys[i];
        i64 other_size = max(0LL, min(run, count - other));
        i64 place = min(own, other) + (i - own) + count_below(keys + other, 1, other_size, key + (other < own));
        merged_keys[place] = key;
        merged_order[place] = order[i];
    }
}
