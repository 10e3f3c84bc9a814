global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: rbacd
    static_configs:
      - targets: [rbacd:8080]
