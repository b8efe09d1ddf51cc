# Prometheus, for the cluster of three-nodes.ini. Give each cluster a job of its own, with a name that
# starts with "cairn": the alerts and the dashboard go by that.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - prometheus-alerts.yml

scrape_configs:
  - job_name: cairn
    static_configs:
      # Each node's http_address.
      - targets: ["10.0.0.11:7402", "10.0.0.12:7402", "10.0.0.13:7402"]
    # With TLS, Prometheus needs a user's certificate: copy what
    # `cairn admin cert issue prometheus` writes to /etc/prometheus/cairn.
    #scheme: https
    #tls_config:
    #  ca_file: /etc/prometheus/cairn/tls/ca.pem
    #  cert_file: /etc/prometheus/cairn/tls/client.pem
    #  key_file: /etc/prometheus/cairn/tls/client.key
