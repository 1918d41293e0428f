#!/usr/bin/env bash
# Usage: sbatch [OPTION...] solve-gpu.sbatch [ARGUMENT...]
#
# Runs `rubato solve ARGUMENT...` with one rank for each GPU.
#SBATCH --job-name=rubato-gpu
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=1
#SBATCH --cpus-per-task=2
#SBATCH --threads-per-core=1
#SBATCH --time=30
#SBATCH --output=%x-%j.out

# Slurm runs a copy of this file, but remembers where the original is.
original=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=//p')
original=$(cd "$SLURM_SUBMIT_DIR" && realpath -m "${original%%.sbatch*}.sbatch")
# shellcheck source=slurm/job.sh
source "${RUBATO_SLURM_DIR:-${original%/*}}/job.sh" || exit 2

use_gpus
(($#)) || set -- gen:random:8192
run_rubato "$@"
