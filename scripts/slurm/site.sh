# shellcheck shell=bash disable=SC2034
# Set your cluster's details here. An empty setting keeps the default of the job script or of Slurm.

# `submit` passes these settings to sbatch.
account=
gpu_partition=
gpus_per_node= # Such as 4, or h100:4.
cores_per_gpu=
cpu_partition=
cpu_ranks_per_node=
cores_per_cpu_rank=

# Every job applies these settings when it starts.
modules=()  # Such as (gcc cuda openmpi).
mpi=pmix    # One of `srun --mpi=list`.
gpu_freq=   # The GPUs' clock for `srun --gpu-freq`, such as 1305. A report advises one.
rubato_bin= # The programs' folder, if it is not the one that belongs to these scripts.
