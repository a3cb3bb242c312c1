# Several CPU processes in one machine that has no GPU; on one that has, add `--use-cpu` to the training flags.
# MULTI_GPU is right here: it is the type for which Accelerate starts the processes itself, where MULTI_CPU needs MPI.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
mixed_precision: "no"
num_machines: 1
num_processes: 2
main_process_ip: 127.0.0.1
