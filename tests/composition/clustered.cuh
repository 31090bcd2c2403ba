// Each block writes the number that the next block of its cluster holds in shared memory.
extern "C" __global__ void pass_on(kiln::arg::out out) {
#if __CUDA_ARCH__ >= 900
  __shared__ int mine;
  if (threadIdx.x == 0) mine = blockIdx.x;
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
  const unsigned next = (__clusterRelativeBlockRank() + 1) % __clusterSizeInBlocks();
  if (threadIdx.x == 0) out.store(blockIdx.x, *static_cast<int*>(__cluster_map_shared_rank(&mine, next)));
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
#endif
}
