# One Aerie server with a volume. docs/operations.md explains it, and how to make the Secret that it needs.
apiVersion: v1
kind: Service
metadata:
  name: aerie
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: aerie
  ports:
    - name: redis
      port: 6379
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: aerie
spec:
  serviceName: aerie
  # Further pods would be independent servers, not replicas.
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: aerie
  template:
    metadata:
      labels:
        app.kubernetes.io/name: aerie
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
      containers:
        - name: aerie
          # Put the name under which you have pushed the image here.
          image: aerie:0.1.0
          args:
            - --requirepass
            - $(REDISCLI_AUTH)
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
            # redis-cli reads it too, under kubectl exec.
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef:
                  name: aerie
                  key: password
          ports:
            - name: redis
              containerPort: 6379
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
