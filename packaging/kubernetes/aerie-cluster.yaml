# A cluster of three primaries and three replicas. docs/operations.md explains it, and how to make the Secret that it needs.
# Clients start here, and reach only nodes that are ready.
apiVersion: v1
kind: Service
metadata:
  name: aerie-cluster
spec:
  selector:
    app.kubernetes.io/name: aerie-cluster
  ports:
    - name: redis
      port: 6379
---
# Gives each pod its name.
apiVersion: v1
kind: Service
metadata:
  name: aerie-nodes
spec:
  clusterIP: None
  # The nodes need each other's names to bring the cluster up, and are not ready before that.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: aerie-cluster
  ports:
    - name: redis
      port: 6379
    - name: bus
      port: 16379
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: aerie-cluster
spec:
  serviceName: aerie-nodes
  replicas: 6
  # No pod is ready until the cluster is up, so none may wait for the one before it.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: aerie-cluster
  template:
    metadata:
      labels:
        app.kubernetes.io/name: aerie-cluster
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9121"
    spec:
      # For the preStop hook, the wait for replicas and the last sync to disk.
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: aerie-cluster
      containers:
        - name: aerie
          # Put the name under which you have pushed the image here.
          image: aerie:0.1.0
          args:
            - --requirepass
            - $(REDISCLI_AUTH)
            - --masterauth
            - $(REDISCLI_AUTH)
            - --cluster-enabled
            - "yes"
            # A pod comes back on another address. The others then find it by this name.
            - --cluster-announce-hostname
            - $(POD_NAME).aerie-nodes.$(POD_NAMESPACE).svc
            - --cluster-preferred-endpoint-type
            - hostname
            - --appendonly
            - "yes"
            - --aof-timestamp-enabled
            - "yes"
            - --save
            - ""
            - --maxmemory
            - 512mb
            - --metrics-port
            - "9121"
            # The kubelet and Prometheus come to the pod's own address.
            - --metrics-bind
            - "* -::*"
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            # redis-cli reads it too, under kubectl exec.
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef:
                  name: aerie
                  key: password
          ports:
            - name: redis
              containerPort: 6379
            - name: bus
              containerPort: 16379
            - name: metrics
              containerPort: 9121
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 3
          # It passes while the server answers at all, since a restart would neither shorten a load nor mend a disk.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # The server goes on serving while the pod's address is withdrawn.
            preStop:
              exec:
                command: [sleep, "5"]
          resources:
            requests:
              cpu: "1"
              memory: 1Gi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /data
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 4Gi
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: aerie-cluster
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: aerie-cluster
---
# Joins the nodes the first time, and then ends.
apiVersion: batch/v1
kind: Job
metadata:
  name: aerie-cluster-create
spec:
  ttlSecondsAfterFinished: 600
  template:
    spec:
      restartPolicy: OnFailure
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: create
          image: aerie:0.1.0
          command:
            - sh
            - -c
            - |
              for node in $NODES; do
                until redis-cli -e -u "redis://$node" ping; do sleep 1; done
              done
              redis-cli -u "redis://$node" cluster info | grep -q '^cluster_slots_assigned:16384' ||
                redis-cli --cluster create $NODES --cluster-replicas 1 --cluster-yes
          env:
            - name: NODES
              value: >-
                aerie-cluster-0.aerie-nodes:6379 aerie-cluster-1.aerie-nodes:6379 aerie-cluster-2.aerie-nodes:6379
                aerie-cluster-3.aerie-nodes:6379 aerie-cluster-4.aerie-nodes:6379 aerie-cluster-5.aerie-nodes:6379
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef:
                  name: aerie
                  key: password
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
