# shellcheck shell=bash disable=SC2034
# What a site sets for the prolog and the epilog. Slurm gives them no PATH.
export PATH=/usr/local/bin:/usr/bin:/bin

clockd=rubato-clockd
folder=/run/rubato

# Slurm does not tell a prolog the job's cores. Where every job has its nodes to itself, give them
# all: cpus=$(< /sys/devices/system/cpu/online)
cpus=

# The site's own lock on the GPUs' clocks, as MIN,MAX in MHz. Without one, restoring unlocks them.
gpu_lock=
