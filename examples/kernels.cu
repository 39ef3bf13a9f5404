// One step of a particle simulation. Each kernel is slow for a different reason.
// kernels.sm_80.cubin is this file built with -lineinfo; tools/build_fixtures.py rebuilds it.

struct Particle {
  float x, y, z, mass;
};

__device__ __forceinline__ float pull(const Particle& self, const Particle& other) {
  const float dx = other.x - self.x;
  const float dy = other.y - self.y;
  const float dz = other.z - self.z;
  return other.mass * rsqrtf(dx * dx + dy * dy + dz * dz + 1e-6f);
}

// Memory latency: each neighbour takes two loads, and the second needs the first.
__global__ void gather_potential(const Particle* particles, const int* first_neighbour,
                                 const int* neighbours, float* potential, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const Particle self = particles[i];
  const int end = first_neighbour[i + 1];
  float sum = 0;
#pragma unroll 1
  for (int edge = first_neighbour[i]; edge < end; ++edge) {
    const int neighbour = neighbours[edge];
    const Particle other = particles[neighbour];
    sum += pull(self, other);
  }
  potential[i] = sum;
}

// The FP64 pipe: constants without an `f` make this float arithmetic double.
__global__ void apply_drag(float* speed, int steps, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  float v = speed[i];
  for (int step = 0; step < steps; ++step) {
    const float drag = 0.47 * v * v + 0.013 * v;
    v += 0.001 * (9.81 - drag);
  }
  speed[i] = v;
}

// A naive reduction: a slow integer % at each step, and ever fewer threads at work between barriers.
__global__ void total_energy(const float* potential, float* total, int count) {
  __shared__ float partial[1024];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  partial[threadIdx.x] = i < count ? potential[i] : 0;
  __syncthreads();
  for (unsigned stride = 1; stride < blockDim.x; stride *= 2) {
    if (threadIdx.x % (2 * stride) == 0) partial[threadIdx.x] += partial[threadIdx.x + stride];
    __syncthreads();
  }
  if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}

// Local memory: an array with a computed index cannot stay in registers.
__global__ void busiest_shell(const float* distances, int* shell, int per_particle, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  int histogram[64] = {};
  int busiest = 0;
  for (int k = 0; k < per_particle; ++k) {
    const int bin = min(static_cast<int>(distances[k * count + i]), 63);
    if (++histogram[bin] > histogram[busiest]) busiest = bin;
  }
  shell[i] = busiest;
}
