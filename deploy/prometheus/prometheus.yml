global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: stillroom
    # Compose's DNS answers a service's name with the address of every replica.
    dns_sd_configs:
      - names: [gateway, extraction, embedding, warmup, learning]
        type: A
        port: 8420
        refresh_interval: 15s
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: service
