rank-profile personal inherits text {
    inputs {
        query(interests) tensor<float>(topic{})
        query(recency_weight) double: 1.5
        query(paywall_cost) double
    }
    function recency() {
        expression: query(recency_weight) * freshness(published)
    }
    function interest() {
        expression: sum(query(interests) * attribute(topics))
    }
    function engagement() {
        expression: xgboost("engagement.json")
    }
    function paywall() {
        expression: if(attribute(paywalled), query(paywall_cost), 0)
    }
    second-phase {
        rerank-count: 6
        expression: 2 * text_match + recency + interest + engagement - paywall
    }
    match-features inherits text {
        freshness(published)
        query(recency_weight)
        query(interests)
        attribute(topics)
        attribute(clicks)
        attribute(read_share)
        attribute(paywalled)
        text_match
        interest
        engagement
    }
}
