#!/usr/bin/env bash
# Usage: sbatch [OPTION...] scale-weak.sbatch [ARGUMENT...]
#
# Times LU on 1, 2, 4 and so on up to all of the job's GPUs, with as much of the matrix on each.
# The arguments go to `rubato-study run`.
#SBATCH --job-name=rubato-weak
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=1
#SBATCH --cpus-per-task=2
#SBATCH --threads-per-core=1
#SBATCH --time=1:00:00
#SBATCH --output=%x-%j.out
#SBATCH --open-mode=append

# Slurm runs a copy of this file, but remembers where the original is.
original=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=//p')
original=$(cd "$SLURM_SUBMIT_DIR" && realpath -m "${original%%.sbatch*}.sbatch")
# shellcheck source=slurm/study.sh
source "${RUBATO_SLURM_DIR:-${original%/*}}/study.sh" || exit 2

use_gpus
if [[ $RUBATO_BACKEND == cpu ]]; then order=2000; else order=32768; fi
run_study --weak -n "$order" "$@"
