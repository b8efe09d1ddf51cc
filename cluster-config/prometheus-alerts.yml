# Alerts for Cairn. They take each cluster to be a job whose name starts with "cairn".
groups:
  - name: cairn
    rules:
      - alert: CairnNoActive
        expr: max by (job) (up{job=~"cairn.*"}) unless on (job) cairn_role{role="active"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} has no active node"
          description: "Run `cairn admin doctor`. An election takes a majority of the voters, and a controller."

      - alert: CairnNodeDown
        expr: up{job=~"cairn.*"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer Prometheus"
          description: "Start its server, or see its log for a refused certificate."

      - alert: CairnNodeNotReady
        expr: cairn_ready == 0 unless cairn_maintenance == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is not ready"
          description: "Its /readyz says why."

      - alert: CairnMajorityAtRisk
        expr: |
          sum by (job) (cairn_member_in_touch * cairn_member_votes) <= floor(sum by (job) (cairn_member_votes) / 2) + 1
          and sum by (job) (cairn_member_in_touch * cairn_member_votes) < sum by (job) (cairn_member_votes)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "One more failure would stop {{ $labels.job }}"
          description: "Bring the missing voters back, or run `cairn admin member replace`."

      - alert: CairnMemberSilent
        expr: max by (job, member) (cairn_member_in_touch == 0 unless cairn_member_maintenance == 1)
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.member }} of {{ $labels.job }} does not answer the active"
          description: "Check its server, and the network between the peer ports."

      - alert: CairnMemberLagging
        expr: max by (job, member) (cairn_member_lag_txids > 100000 and cairn_member_in_touch == 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.member }} of {{ $labels.job }} is far behind"
          description: "Check its disk and its network."

      - alert: CairnEvenVoters
        expr: max by (job) (cairn_voters > 0) % 2 == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has an even number of voters"
          description: "It survives no more failures than with one fewer. Add or remove a voter."

      - alert: CairnControllerDown
        expr: cairn_controller_connected == 0 and cairn_voters > 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has no failover controller"
          description: "It cannot take over. Start `cairn controller` on its host."

      - alert: CairnFrequentFailovers
        expr: max by (job) (changes(cairn_last_failover_timestamp_seconds[30m])) > 5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} keeps failing over"
          description: "`cairn admin history` gives the causes."

      - alert: CairnNamespacesDiffer
        expr: cairn_in_dispute == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The namespace of {{ $labels.instance }} differs from another node's"
          description: "Start all the nodes, so that a majority can decide."

      - alert: CairnDiskFull
        expr: cairn_disk_full == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The disk of {{ $labels.instance }} is full"
          description: "Make room. The node goes on by itself."

      - alert: CairnDiskFilling
        expr: |
          cairn_disk_free_bytes / cairn_disk_size_bytes < 0.1
          or (cairn_disk_free_bytes / cairn_disk_size_bytes < 0.4 and predict_linear(cairn_disk_free_bytes[1h], 6 * 3600) < 0)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The disk of {{ $labels.instance }} is filling up"
          description: "Make room, and look for a subscription that holds the log."

      - alert: CairnDiskStalled
        expr: cairn_disk_stalled == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The disk of {{ $labels.instance }} hangs"
          description: "See its kernel's log, and replace the node if the disk has failed."

      - alert: CairnSlowSyncs
        expr: histogram_quantile(0.99, rate(cairn_log_sync_duration_seconds_bucket[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} syncs its log slowly"
          description: "Writes wait for these. Give the data directory a disk of its own."

      - alert: CairnCheckpointOverdue
        expr: cairn_checkpoint_overdue == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is overdue for a checkpoint"
          description: "Its log cannot shrink. `cairn admin checkpoint` writes one, or says why it cannot."

      - alert: CairnSlowRequests
        expr: |
          histogram_quantile(0.99, sum by (job, le) (
            rate(cairn_request_duration_seconds_bucket{operation=~"Stat|Create|Mkdir|Rename"}[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} answers slowly"
          description: "Its web page shows the busiest users."

      - alert: CairnOverloaded
        expr: rate(cairn_overloads_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refuses requests for its limit on {{ $labels.limit }}"
          description: "Its web page shows the busiest users."

      - alert: CairnAuditFailing
        expr: cairn_audit_failing == 1 or increase(cairn_audit_records_lost_total[10m]) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The audit log of {{ $labels.instance }} is failing"
          description: "Check that file's disk; the server's log has the error."

      - alert: CairnSubscriptionStuck
        expr: |
          max by (job) (cairn_subscription_lag_bytes / cairn_subscription_retention_bytes) > 0.5
          or max by (job) (cairn_subscription_silence_seconds / cairn_subscription_retention_seconds) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A subscription of {{ $labels.job }} is halfway to expiring"
          description: "Find it with `cairn admin subscription list`. Start its reader, or drop it."

      - alert: CairnCertificateExpiring
        expr: cairn_certificate_expiry_timestamp_seconds - time() < 30 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.certificate }} certificate of {{ $labels.instance }} expires within 30 days"
          description: "Put a new one in its place. The node needs no restart."

      - alert: CairnCertificateAboutToExpire
        expr: cairn_certificate_expiry_timestamp_seconds - time() < 3 * 86400
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.certificate }} certificate of {{ $labels.instance }} expires within 3 days"
          description: "Then nobody will talk to the node. Put a new one in its place."

      - alert: CairnBlocksMissing
        expr: max by (job) (cairn_troubled_blocks{trouble="missing"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} has blocks that cannot be read"
          description: "`cairn admin fsck` names their files. Start the DataNodes that are dead."

      - alert: CairnBlocksNotHealing
        expr: |
          max by (job) (cairn_troubled_blocks{trouble="under_replicated"}) > 0
          and max by (job) (delta(cairn_troubled_blocks{trouble="under_replicated"}[10m])) >= 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has under-replicated blocks, and they are not getting fewer"
          description: "`cairn admin fsck` names their files. Add DataNodes or space, or lower the replication."

      - alert: CairnDatanodesDead
        expr: max by (job) (cairn_datanodes{state="dead"} and on (job, instance) cairn_role{role="active"} == 1) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has dead DataNodes"
          description: "`cairn admin datanodes` names them. Start them, or decommission them."

      - alert: CairnDatanodesFilling
        expr: min by (job) (cairn_datanode_free_bytes / cairn_datanode_capacity_bytes) < 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The DataNodes of {{ $labels.job }} have under 10% of their space free"
          description: "Add DataNodes, or delete files and snapshots."

      - alert: CairnDatanodeVolumesFailed
        expr: max by (job) (cairn_datanode_failed_volumes) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "DataNodes of {{ $labels.job }} have failed volumes"
          description: "`cairn admin datanodes` names them. Replace the disks."

      - alert: CairnNoDatanodes
        expr: max by (job) (cairn_datanodes{state="live"}) == 0 and max by (job) (cairn_blocks) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} has blocks, and no live DataNode"
          description: "Start them. If they are running, their logs say why they cannot register."
