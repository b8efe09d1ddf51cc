# For `promtool test rules`. In each test the trouble starts at 10m. The alert must be quiet until it
# is due, and then fire for just what is in trouble.
rule_files:
  - ../../cluster-config/prometheus-alerts.yml

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="cairn",instance="a"}', values: 1x40}
      - {series: 'cairn_role{job="cairn",instance="a",role="active"}', values: 1x9 0x30}
    alert_rule_test:
      - {alertname: CairnNoActive, eval_time: 10m}
      - alertname: CairnNoActive
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, job: cairn}
            exp_annotations:
              summary: "cairn has no active node"
              description: "Run `cairn admin doctor`. An election takes a majority of the voters, and a controller."

  - interval: 1m
    input_series:
      - {series: 'up{job="cairn",instance="a"}', values: 1x9 0x30}
    alert_rule_test:
      - {alertname: CairnNodeDown, eval_time: 11m}
      - alertname: CairnNodeDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: cairn, instance: a}
            exp_annotations:
              summary: "a does not answer Prometheus"
              description: "Start its server, or see its log for a refused certificate."

  - interval: 1m
    input_series:
      - {series: 'cairn_ready{job="cairn",instance="a"}', values: 1x9 0x30}
      - {series: 'cairn_maintenance{job="cairn",instance="a"}', values: 0x40}
      - {series: 'cairn_ready{job="cairn",instance="drained"}', values: 0x40}
      - {series: 'cairn_maintenance{job="cairn",instance="drained"}', values: 1x40}
    alert_rule_test:
      - {alertname: CairnNodeNotReady, eval_time: 19m}
      - alertname: CairnNodeNotReady
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: cairn, instance: a}
            exp_annotations:
              summary: "a is not ready"
              description: "Its /readyz says why."

  - interval: 1m
    input_series:
      - {series: 'cairn_member_votes{job="cairn",instance="a",member="n1"}', values: 1x40}
      - {series: 'cairn_member_votes{job="cairn",instance="a",member="n2"}', values: 1x40}
      - {series: 'cairn_member_votes{job="cairn",instance="a",member="n3"}', values: 1x40}
      - {series: 'cairn_member_in_touch{job="cairn",instance="a",member="n1"}', values: 1x40}
      - {series: 'cairn_member_in_touch{job="cairn",instance="a",member="n2"}', values: 1x40}
      - {series: 'cairn_member_in_touch{job="cairn",instance="a",member="n3"}', values: 1x9 0x30}
      - {series: 'cairn_member_votes{job="cairn-alone",instance="b",member="n1"}', values: 1x40}
      - {series: 'cairn_member_in_touch{job="cairn-alone",instance="b",member="n1"}', values: 1x40}
    alert_rule_test:
      - {alertname: CairnMajorityAtRisk, eval_time: 14m}
      - alertname: CairnMajorityAtRisk
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: cairn}
            exp_annotations:
              summary: "One more failure would stop cairn"
              description: "Bring the missing voters back, or run `cairn admin member replace`."

  - interval: 1m
    input_series:
      - {series: 'cairn_member_in_touch{job="cairn",instance="a",member="n2"}', values: 1x9 0x30}
      - {series: 'cairn_member_in_touch{job="cairn",instance="a",member="n3"}', values: 0x40}
      - {series: 'cairn_member_maintenance{job="cairn",instance="a",member="n3"}', values: 1x40}
    alert_rule_test:
      - {alertname: CairnMemberSilent, eval_time: 11m}
      - alertname: CairnMemberSilent
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: cairn, member: n2}
            exp_annotations:
              summary: "n2 of cairn does not answer the active"
              description: "Check its server, and the network between the peer ports."

  - interval: 1m
    input_series:
      - {series: 'cairn_member_lag_txids{job="cairn",instance="a",member="n2"}', values: 5000x9 200000x30}
      - {series: 'cairn_member_in_touch{job="cairn",instance="a",member="n2"}', values: 1x40}
    alert_rule_test:
      - {alertname: CairnMemberLagging, eval_time: 14m}
      - alertname: CairnMemberLagging
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: cairn, member: n2}
            exp_annotations:
              summary: "n2 of cairn is far behind"
              description: "Check its disk and its network."

  - interval: 1m
    input_series:
      - {series: 'cairn_voters{job="cairn",instance="a"}', values: 3x9 4x70}
    alert_rule_test:
      - {alertname: CairnEvenVoters, eval_time: 69m}
      - alertname: CairnEvenVoters
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning, job: cairn}
            exp_annotations:
              summary: "cairn has an even number of voters"
              description: "It survives no more failures than with one fewer. Add or remove a voter."

  - interval: 1m
    input_series:
      - {series: 'cairn_controller_connected{job="cairn",instance="a"}', values: 1x9 0x30}
      - {series: 'cairn_voters{job="cairn",instance="a"}', values: 3x40}
      - {series: 'cairn_controller_connected{job="cairn-alone",instance="b"}', values: 0x40}
      - {series: 'cairn_voters{job="cairn-alone",instance="b"}', values: 1x40}
    alert_rule_test:
      - {alertname: CairnControllerDown, eval_time: 11m}
      - alertname: CairnControllerDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: cairn, instance: a}
            exp_annotations:
              summary: "a has no failover controller"
              description: "It cannot take over. Start `cairn controller` on its host."

  - interval: 1m
    input_series:
      - {series: 'cairn_last_failover_timestamp_seconds{job="cairn",instance="a"}', values: 0x4 1+1x5 6x20}
    alert_rule_test:
      - {alertname: CairnFrequentFailovers, eval_time: 9m}
      - alertname: CairnFrequentFailovers
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: cairn}
            exp_annotations:
              summary: "cairn keeps failing over"
              description: "`cairn admin history` gives the causes."

  - interval: 1m
    input_series:
      - {series: 'cairn_in_dispute{job="cairn",instance="a"}', values: 0x9 1x30}
    alert_rule_test:
      - {alertname: CairnNamespacesDiffer, eval_time: 14m}
      - alertname: CairnNamespacesDiffer
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: cairn, instance: a}
            exp_annotations:
              summary: "The namespace of a differs from another node's"
              description: "Start all the nodes, so that a majority can decide."

  - interval: 1m
    input_series:
      - {series: 'cairn_disk_full{job="cairn",instance="a"}', values: 0x9 1x30}
    alert_rule_test:
      - {alertname: CairnDiskFull, eval_time: 10m}
      - alertname: CairnDiskFull
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, job: cairn, instance: a}
            exp_annotations:
              summary: "The disk of a is full"
              description: "Make room. The node goes on by itself."

  - interval: 1m
    input_series:
      - {series: 'cairn_disk_free_bytes{job="cairn",instance="a"}', values: 49-1x30}
      - {series: 'cairn_disk_size_bytes{job="cairn",instance="a"}', values: 100x40}
      - {series: 'cairn_disk_free_bytes{job="cairn",instance="steady"}', values: 20x40}
      - {series: 'cairn_disk_size_bytes{job="cairn",instance="steady"}', values: 100x40}
    alert_rule_test:
      - {alertname: CairnDiskFilling, eval_time: 19m}
      - alertname: CairnDiskFilling
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: cairn, instance: a}
            exp_annotations:
              summary: "The disk of a is filling up"
              description: "Make room, and look for a subscription that holds the log."

  - interval: 1m
    input_series:
      - {series: 'cairn_disk_stalled{job="cairn",instance="a"}', values: 0x9 1x30}
    alert_rule_test:
      - {alertname: CairnDiskStalled, eval_time: 10m}
      - alertname: CairnDiskStalled
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, job: cairn, instance: a}
            exp_annotations:
              summary: "The disk of a hangs"
              description: "See its kernel's log, and replace the node if the disk has failed."

  - interval: 1m
    input_series:
      - {series: 'cairn_log_sync_duration_seconds_bucket{job="cairn",instance="a",le="0.004096"}', values: 0+100x9 900x30}
      - {series: 'cairn_log_sync_duration_seconds_bucket{job="cairn",instance="a",le="0.262144"}', values: 0+100x40}
      - {series: 'cairn_log_sync_duration_seconds_bucket{job="cairn",instance="a",le="+Inf"}', values: 0+100x40}
    alert_rule_test:
      - {alertname: CairnSlowSyncs, eval_time: 19m}
      - alertname: CairnSlowSyncs
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: cairn, instance: a}
            exp_annotations:
              summary: "a syncs its log slowly"
              description: "Writes wait for these. Give the data directory a disk of its own."

  - interval: 1m
    input_series:
      - {series: 'cairn_checkpoint_overdue{job="cairn",instance="a"}', values: 0x9 1x30}
    alert_rule_test:
      - {alertname: CairnCheckpointOverdue, eval_time: 19m}
      - alertname: CairnCheckpointOverdue
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: cairn, instance: a}
            exp_annotations:
              summary: "a is overdue for a checkpoint"
              description: "Its log cannot shrink. `cairn admin checkpoint` writes one, or says why it cannot."

  - interval: 1m
    input_series:
      - {series: 'cairn_request_duration_seconds_bucket{job="cairn",instance="a",operation="Stat",le="0.004096"}', values: 0+100x9 900x30}
      - {series: 'cairn_request_duration_seconds_bucket{job="cairn",instance="a",operation="Stat",le="1.048576"}', values: 0+100x40}
      - {series: 'cairn_request_duration_seconds_bucket{job="cairn",instance="a",operation="Stat",le="+Inf"}', values: 0+100x40}
    alert_rule_test:
      - {alertname: CairnSlowRequests, eval_time: 19m}
      - alertname: CairnSlowRequests
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: cairn}
            exp_annotations:
              summary: "cairn answers slowly"
              description: "Its web page shows the busiest users."

  - interval: 1m
    input_series:
      - {series: 'cairn_overloads_total{job="cairn",instance="a",limit="bytes"}', values: 0x9 5+5x30}
    alert_rule_test:
      - {alertname: CairnOverloaded, eval_time: 19m}
      - alertname: CairnOverloaded
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: cairn, instance: a, limit: bytes}
            exp_annotations:
              summary: "a refuses requests for its limit on bytes"
              description: "Its web page shows the busiest users."

  - interval: 1m
    input_series:
      - {series: 'cairn_audit_failing{job="cairn",instance="a"}', values: 0x9 1x30}
    alert_rule_test:
      - {alertname: CairnAuditFailing, eval_time: 10m}
      - alertname: CairnAuditFailing
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, job: cairn, instance: a}
            exp_annotations:
              summary: "The audit log of a is failing"
              description: "Check that file's disk; the server's log has the error."

  - interval: 1m
    input_series:
      - {series: 'cairn_subscription_lag_bytes{job="cairn",instance="a"}', values: 10x9 60x30}
      - {series: 'cairn_subscription_retention_bytes{job="cairn",instance="a"}', values: 100x40}
    alert_rule_test:
      - {alertname: CairnSubscriptionStuck, eval_time: 19m}
      - alertname: CairnSubscriptionStuck
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: cairn}
            exp_annotations:
              summary: "A subscription of cairn is halfway to expiring"
              description: "Find it with `cairn admin subscription list`. Start its reader, or drop it."

  - interval: 1m
    input_series:
      - {series: 'cairn_certificate_expiry_timestamp_seconds{job="cairn",instance="a",certificate="node"}', values: 2592570x40}
    alert_rule_test:
      - {alertname: CairnCertificateExpiring, eval_time: 9m}
      - alertname: CairnCertificateExpiring
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: cairn, instance: a, certificate: node}
            exp_annotations:
              summary: "The node certificate of a expires within 30 days"
              description: "Put a new one in its place. The node needs no restart."

  - interval: 1m
    input_series:
      - {series: 'cairn_certificate_expiry_timestamp_seconds{job="cairn",instance="a",certificate="ca"}', values: 259770x40}
    alert_rule_test:
      - {alertname: CairnCertificateAboutToExpire, eval_time: 9m}
      - alertname: CairnCertificateAboutToExpire
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: cairn, instance: a, certificate: ca}
            exp_annotations:
              summary: "The ca certificate of a expires within 3 days"
              description: "Then nobody will talk to the node. Put a new one in its place."

  - interval: 1m
    input_series:
      - {series: 'cairn_troubled_blocks{job="cairn",instance="a",trouble="missing"}', values: 0x9 2x90}
      - {series: 'cairn_troubled_blocks{job="cairn",instance="a",trouble="corrupt"}', values: 1x99}
    alert_rule_test:
      - {alertname: CairnBlocksMissing, eval_time: 14m}
      - alertname: CairnBlocksMissing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: cairn}
            exp_annotations:
              summary: "cairn has blocks that cannot be read"
              description: "`cairn admin fsck` names their files. Start the DataNodes that are dead."

  - interval: 1m
    input_series:
      - {series: 'cairn_troubled_blocks{job="cairn",instance="a",trouble="under_replicated"}', values: 0x9 7x90}
      - {series: 'cairn_troubled_blocks{job="cairn-healing",instance="a",trouble="under_replicated"}', values: 9000-10x99}
    alert_rule_test:
      - {alertname: CairnBlocksNotHealing, eval_time: 39m}
      - alertname: CairnBlocksNotHealing
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, job: cairn}
            exp_annotations:
              summary: "cairn has under-replicated blocks, and they are not getting fewer"
              description: "`cairn admin fsck` names their files. Add DataNodes or space, or lower the replication."

  - interval: 1m
    input_series:
      - {series: 'cairn_role{job="cairn",instance="a",role="active"}', values: 1x99}
      - {series: 'cairn_role{job="cairn",instance="b",role="active"}', values: 0x99}
      - {series: 'cairn_datanodes{job="cairn",instance="a",state="dead"}', values: 0x9 1x90}
      - {series: 'cairn_datanodes{job="cairn",instance="b",state="dead"}', values: 3x99}
    alert_rule_test:
      - {alertname: CairnDatanodesDead, eval_time: 14m}
      - alertname: CairnDatanodesDead
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: cairn}
            exp_annotations:
              summary: "cairn has dead DataNodes"
              description: "`cairn admin datanodes` names them. Start them, or decommission them."

  - interval: 1m
    input_series:
      - {series: 'cairn_datanode_free_bytes{job="cairn",instance="a"}', values: 50x9 9x90}
      - {series: 'cairn_datanode_capacity_bytes{job="cairn",instance="a"}', values: 100x99}
      - {series: 'cairn_datanode_free_bytes{job="cairn-bare",instance="a"}', values: 0x99}
      - {series: 'cairn_datanode_capacity_bytes{job="cairn-bare",instance="a"}', values: 0x99}
    alert_rule_test:
      - {alertname: CairnDatanodesFilling, eval_time: 19m}
      - alertname: CairnDatanodesFilling
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: cairn}
            exp_annotations:
              summary: "The DataNodes of cairn have under 10% of their space free"
              description: "Add DataNodes, or delete files and snapshots."

  - interval: 1m
    input_series:
      - {series: 'cairn_datanode_failed_volumes{job="cairn",instance="a"}', values: 0x9 1x90}
    alert_rule_test:
      - {alertname: CairnDatanodeVolumesFailed, eval_time: 19m}
      - alertname: CairnDatanodeVolumesFailed
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: cairn}
            exp_annotations:
              summary: "DataNodes of cairn have failed volumes"
              description: "`cairn admin datanodes` names them. Replace the disks."

  - interval: 1m
    input_series:
      - {series: 'cairn_datanodes{job="cairn",instance="a",state="live"}', values: 3x9 0x90}
      - {series: 'cairn_blocks{job="cairn",instance="a"}', values: 5x99}
      - {series: 'cairn_datanodes{job="cairn-bare",instance="a",state="live"}', values: 0x99}
      - {series: 'cairn_blocks{job="cairn-bare",instance="a"}', values: 0x99}
    alert_rule_test:
      - {alertname: CairnNoDatanodes, eval_time: 14m}
      - alertname: CairnNoDatanodes
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: cairn}
            exp_annotations:
              summary: "cairn has blocks, and no live DataNode"
              description: "Start them. If they are running, their logs say why they cannot register."
