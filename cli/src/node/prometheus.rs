//! Nodes' reports as Prometheus metrics.

use std::fmt;

use dee_admin_protocol::cluster::NodeReport;
use dee_model::node::{Peer, Role};
use dee_model::wire;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, MetricEncoder, NoLabelSet};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Registry;

use self::Metric::{Counter, Distribution, Gauge, Share};
use super::shell_metrics::{Histogram, ShellMetrics};

pub(super) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

enum Metric {
    Gauge(fn(&NodeReport) -> u64),
    Share(fn(&NodeReport) -> f32),
    Counter(fn(&NodeReport, &ShellMetrics) -> u64),
    Distribution(fn(&ShellMetrics) -> &Histogram),
}

const ANY: Option<Role> = None;
const RULES: Option<Role> = Some(Role::Conceptual);
const DYNAMIC: Option<Role> = Some(Role::Dynamic);
const GATEWAY: Option<Role> = Some(Role::Gateway);

/// Each one's name, the role that has it, its help and where to read it.
const METRICS: [(&str, Option<Role>, &str, Metric); 17] = [
    ("dee_ready", ANY, "Whether the node is serving", Gauge(|it| it.ready.into())),
    ("dee_load", ANY, "The share of the last second that the node was busy", Share(|it| it.load)),
    ("dee_tick_seconds", ANY, "Time worked in each tick that had work", Distribution(|it| &it.ticks)),
    ("dee_link_sent_bytes", ANY, "Bytes to other nodes", Counter(|_, it| it.link_sent_bytes)),
    ("dee_link_received_bytes", ANY, "Bytes from other nodes", Counter(|_, it| it.link_received_bytes)),
    (
        "dee_commit_seconds",
        RULES,
        "Time to make a group of transactions durable",
        Distribution(|it| &it.commits),
    ),
    ("dee_script_errors", RULES, "Handlers that ended in an error", Counter(|it, _| it.script_errors)),
    ("dee_steps", DYNAMIC, "Physics steps", Counter(|it, _| it.steps)),
    ("dee_overloaded", DYNAMIC, "Whether the node has lately missed steps", Gauge(|it| it.overloaded.into())),
    ("dee_bodies", DYNAMIC, "Movable bodies that the node owns", Gauge(|it| it.bodies)),
    ("dee_awake_bodies", DYNAMIC, "Those that are awake", Gauge(|it| it.awake)),
    ("dee_handoffs", DYNAMIC, "Bodies taken over from another node", Counter(|it, _| it.handoffs)),
    ("dee_players", GATEWAY, "Players who are connected", Gauge(|it| it.players)),
    ("dee_queued_players", GATEWAY, "Players who wait for room", Gauge(|it| it.queued)),
    ("dee_shedding", GATEWAY, "Whether it is sending less detail", Gauge(|it| it.overloaded.into())),
    ("dee_player_sent_bytes", GATEWAY, "UDP payload to players", Counter(|_, it| it.player_sent_bytes)),
    (
        "dee_player_received_bytes",
        GATEWAY,
        "UDP payload from players",
        Counter(|_, it| it.player_received_bytes),
    ),
];

pub(super) fn render(reports: Vec<(Peer, NodeReport)>) -> Result<String, fmt::Error> {
    let node = |(peer, report): (Peer, NodeReport)| {
        let meters = wire::decode(&report.meters).unwrap_or_default();
        (peer, report, meters)
    };
    let (mut registry, mut text) = (Registry::default(), String::new());
    registry.register_collector(Box::new(NodeCollector(reports.into_iter().map(node).collect())));
    prometheus_client::encoding::text::encode(&mut text, &registry).map(|()| text)
}

#[derive(Debug)]
struct NodeCollector(Vec<(Peer, NodeReport, ShellMetrics)>);

impl Collector for NodeCollector {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        for (name, role, help, metric) in &METRICS {
            let mut family = encoder.encode_descriptor(name, help, None, metric.kind())?;
            for (peer, report, meters) in
                self.0.iter().filter(|(peer, ..)| role.is_none_or(|it| it == peer.role))
            {
                let labels = [("node", peer.name.clone()), ("role", peer.role.to_string())];
                metric.encode(report, meters, &mut family.encode_family(&labels)?)?;
            }
        }
        Ok(())
    }
}

impl Metric {
    fn kind(&self) -> MetricType {
        match self {
            Gauge(_) | Share(_) => MetricType::Gauge,
            Counter(_) => MetricType::Counter,
            Distribution(_) => MetricType::Histogram,
        }
    }

    fn encode(
        &self,
        report: &NodeReport,
        meters: &ShellMetrics,
        series: &mut MetricEncoder<'_>,
    ) -> fmt::Result {
        match self {
            Gauge(read) => series.encode_gauge(&read(report).cast_signed()),
            Share(read) => series.encode_gauge(&f64::from(read(report))),
            Counter(read) => series.encode_counter::<NoLabelSet, _, u64>(&read(report, meters), None),
            Distribution(read) => {
                let histogram = read(meters);
                let buckets = histogram.buckets();
                series.encode_histogram::<NoLabelSet>(
                    histogram.sum_seconds,
                    histogram.count(),
                    &buckets,
                    None,
                )
            }
        }
    }
}
