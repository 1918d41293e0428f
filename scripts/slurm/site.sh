# shellcheck shell=bash disable=SC2034
# Your cluster. A setting left empty keeps the default of the job script, or of Slurm.

# What `submit` asks sbatch for.
account=
gpu_partition=
gpus_per_node= # Such as 4, or h100:4.
cores_per_gpu=
cpu_partition=
cpu_ranks_per_node=
cores_per_cpu_rank=

# What every job does once it runs.
modules=()  # Such as (gcc cuda openmpi).
mpi=pmix    # One of `srun --mpi=list`.
rubato_bin= # The programs' folder, if it is not the one that belongs to these scripts.
