# Two machines of four GPUs, which share the dataset's folder and the output folder.
# Launch on each, with `--machine_rank 0` or `1`, and `--main_process_ip` set to the address of machine 0.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
mixed_precision: "no"
num_machines: 2
num_processes: 8
machine_rank: 0
main_process_port: 29500
rdzv_backend: static
same_network: true
