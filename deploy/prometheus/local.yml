# For `stillroom up`. Copy this file and alerts.yml into the data folder, beside targets.json.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: stillroom
    file_sd_configs:
      - files: [targets.json]
