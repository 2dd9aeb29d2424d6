# For a Prometheus on the compose network. Docker's DNS gives an address for each worker.
global:
  scrape_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: rumorwatch
    dns_sd_configs:
      - { names: [worker], type: A, port: 8470 }
  - job_name: triton
    static_configs:
      - targets: ["triton:8002"]
