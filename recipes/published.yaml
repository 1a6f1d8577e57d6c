# Published scores in percent, shown beside ours. A column is a dataset and a split. A row is a
# model, with any settings that its figures depend on. `command` is train unless it is given.

- source: ADGCN paper, Table 2
  metric: test_accuracy
  columns: [cora public, cora random, citeseer public,
            citeseer random, pubmed public, pubmed random]
  rows:
    mlp: [61.6, 59.8, 61.0, 58.8, 74.2, 70.1]
    chebnet: [80.5, 76.8, 69.6, 67.5, 78.1, 75.3]
    gcn: [81.3, 79.1, 71.1, 68.2, 78.8, 77.1]
    arma: [83.4, 79.7, 72.5, 68.9, 78.9, 78.4]
    appnp: [83.3, 81.9, 71.8, 69.8, 80.1, 79.5]
    sgc: [81.7, 80.4, 71.3, 68.7, 78.9, 76.8]
    gat: [83.1, 80.8, 70.8, 68.9, 79.1, 77.8]
    apgcn: [82.7, 79.8, 73.3, 69.2, 80.1, 79.2]
    disengcn: [83.1, 80.3, 73.6, 70.1, 79.7, 78.7]
    ipgdn: [84.1, null, 74.0, null, 81.2, null]
    factorgcn: [82.6, 78.1, 72.2, 69.1, 79.4, 77.8]
    sgcn: [82.2, 79.9, 73.6, 69.5, 80.3, 79.3]
    lgdgcn: [84.2, 79.6, 74.3, 70.3, 80.3, 80.9]
    disgnn: [82.8, 80.0, 73.4, 68.5, 80.3, 79.1]
    adgcn: [84.3, 80.8, 74.3, 70.4, 81.2, 79.2]
    adgcn-r: [84.5, 81.0, 74.5, 71.0, 80.4, 79.9]

- source: ADGCN paper, Table 3
  metric: test_accuracy
  columns: [cs random, computers random, photo random]
  rows:
    mlp: [88.3, 44.9, 69.6]
    labelprop: [73.6, 70.8, 72.6]
    labelprop-nl: [76.7, 75.0, 83.9]
    gcn: [91.1, 82.6, 91.2]
    arma: [92.4, 80.7, 89.4]
    gat: [90.5, 78.0, 85.7]
    monet: [90.8, 83.5, 91.2]
    sage aggregator=mean: [91.3, 82.4, 91.4]
    sage aggregator=maxpool: [85.0, null, 90.4]
    sage aggregator=meanpool: [89.6, 79.9, 90.7]
    appnp: [93.2, 80.1, 89.3]
    apgcn: [92.2, 82.1, 91.3]
    factorgcn: [90.9, 82.1, 88.2]
    sgcn: [91.1, 84.1, 90.6]
    lgdgcn: [92.7, 83.8, 91.8]
    adgcn: [92.9, 84.7, 91.7]
    adgcn-r: [93.3, 85.2, 92.1]

- source: ADGCN paper, Table 8
  metric: test_accuracy
  columns: [cora public, citeseer public, pubmed public]
  rows:
    labelprop: [68.0, 45.3, 63.0]

- source: Feng et al. 2020
  metric: test_accuracy
  columns: [cora public, citeseer public, pubmed public]
  rows:
    grand: [85.4, 75.4, 82.7]

- source: Chen et al. 2020
  metric: test_accuracy
  columns: [cora public, citeseer public, pubmed public]
  rows:
    gcnii: [85.5, 73.4, 80.3]

- source: AM-GCN paper, Table 2
  metric: test_accuracy
  columns: [citeseer amgcn-20, uai amgcn-20, acm amgcn-20,
            blogcatalog-attributed amgcn-20, flickr amgcn-20]
  rows:
    gcn: [70.30, 49.88, 87.80, 69.84, 41.42]
    knn-gcn: [61.35, 66.06, 78.52, 75.49, 69.28]
    amgcn: [73.10, 70.10, 90.40, 81.98, 75.26]
    deepwalk: [43.47, 42.02, 62.69, 38.67, 24.33]
    line: [32.71, 43.47, 41.28, 58.75, 33.25]
    gat: [72.50, 56.92, 87.36, 64.08, 38.52]
    demonet: [69.50, 23.45, 84.48, 54.19, 34.89]
    mixhop: [71.40, 61.56, 81.08, 65.46, 39.56]

- source: AM-GCN paper, Table 2
  metric: test_macro_f1
  columns: [citeseer amgcn-20, uai amgcn-20, acm amgcn-20,
            blogcatalog-attributed amgcn-20, flickr amgcn-20]
  rows:
    gcn: [67.50, 32.86, 87.82, 68.73, 39.95]
    knn-gcn: [58.86, 52.43, 78.14, 72.53, 70.33]
    amgcn: [68.42, 55.61, 90.43, 81.36, 74.63]

- source: AM-GCN paper, Table 2
  metric: test_accuracy
  columns: [citeseer amgcn-40, uai amgcn-40, acm amgcn-40,
            blogcatalog-attributed amgcn-40, flickr amgcn-40]
  rows:
    gcn: [73.10, 51.80, 89.06, 71.28, 45.48]
    knn-gcn: [61.54, 68.74, 81.66, 80.84, 75.08]
    amgcn: [74.70, 73.14, 90.76, 84.94, 80.06]
    deepwalk: [45.15, 51.26, 63.00, 50.80, 28.79]
    line: [33.32, 45.37, 45.83, 61.12, 37.67]
    gat: [73.04, 63.74, 88.60, 67.40, 38.44]
    demonet: [70.44, 30.29, 85.70, 63.47, 46.57]
    mixhop: [71.48, 65.05, 82.34, 71.66, 55.19]

- source: AM-GCN paper, Table 2
  metric: test_macro_f1
  columns: [citeseer amgcn-40, uai amgcn-40, acm amgcn-40,
            blogcatalog-attributed amgcn-40, flickr amgcn-40]
  rows:
    gcn: [69.70, 33.80, 89.00, 70.71, 43.27]
    knn-gcn: [59.33, 54.45, 81.53, 80.16, 75.40]
    amgcn: [69.81, 64.88, 90.66, 84.32, 79.36]

- source: AM-GCN paper, Table 2
  metric: test_accuracy
  columns: [citeseer amgcn-60, uai amgcn-60, acm amgcn-60,
            blogcatalog-attributed amgcn-60, flickr amgcn-60]
  rows:
    gcn: [74.48, 54.40, 90.54, 72.66, 47.96]
    knn-gcn: [62.38, 71.64, 82.00, 82.46, 77.94]
    amgcn: [75.56, 74.40, 91.42, 87.30, 82.10]
    deepwalk: [48.86, 54.37, 67.03, 55.02, 30.10]
    line: [35.39, 51.05, 50.41, 64.53, 38.54]
    gat: [74.76, 68.44, 90.40, 69.95, 38.96]
    demonet: [71.86, 34.11, 86.55, 76.81, 57.30]
    mixhop: [72.16, 67.66, 83.09, 77.44, 64.96]

- source: AM-GCN paper, Table 2
  metric: test_macro_f1
  columns: [citeseer amgcn-60, uai amgcn-60, acm amgcn-60,
            blogcatalog-attributed amgcn-60, flickr amgcn-60]
  rows:
    gcn: [71.24, 34.12, 90.49, 71.80, 46.58]
    knn-gcn: [60.07, 54.78, 81.95, 81.90, 77.97]
    amgcn: [70.92, 65.99, 91.36, 86.94, 81.81]

- source: Ma et al. 2019, read from Figure 2
  metric: test_macro_f1
  columns: [blogcatalog 0.1, blogcatalog 0.2, blogcatalog 0.3, blogcatalog 0.4, blogcatalog 0.5,
            blogcatalog 0.6, blogcatalog 0.7, blogcatalog 0.8, blogcatalog 0.9]
  rows:
    deepwalk: [16.3, 19.0, 21.1, 22.9, 23.2, 23.6, 23.8, 23.9, 24.1]
    line: [16.0, 18.7, 20.8, 22.5, 22.8, 23.5, 23.4, 23.4, 23.8]
    node2vec: [17.7, 20.0, 22.2, 23.2, 23.5, 24.2, 24.5, 24.4, 24.4]
    gcn: [19.7, 21.4, 23.4, 24.4, 24.5, 24.6, 24.7, 25.0, 25.4]
    gat: [19.5, 21.3, 23.3, 25.3, 26.1, 26.2, 26.3, 26.2, 26.1]
    disengcn: [19.8, 24.6, 26.0, 27.7, 28.8, 30.0, 30.2, 30.2, 29.9]

- source: Ma et al. 2019, read from Figure 2
  metric: test_micro_f1
  columns: [blogcatalog 0.1, blogcatalog 0.2, blogcatalog 0.3, blogcatalog 0.4, blogcatalog 0.5,
            blogcatalog 0.6, blogcatalog 0.7, blogcatalog 0.8, blogcatalog 0.9]
  rows:
    deepwalk: [34.0, 37.1, 37.2, 38.2, 38.8, 39.6, 39.6, 39.9, 39.9]
    line: [33.2, 36.3, 37.1, 38.3, 38.7, 38.9, 39.4, 39.5, 40.0]
    node2vec: [34.5, 37.6, 38.1, 38.7, 39.1, 39.8, 39.8, 40.3, 40.8]
    gcn: [32.4, 32.6, 34.3, 35.5, 36.0, 36.0, 36.5, 36.6, 37.8]
    gat: [34.1, 36.5, 37.4, 39.0, 39.8, 40.5, 40.9, 40.7, 40.6]
    disengcn: [34.5, 38.0, 39.1, 39.8, 41.7, 42.0, 42.1, 42.9, 42.8]

- source: Ma et al. 2019, read from Figure 2
  metric: test_macro_f1
  columns: [wikipedia 0.1, wikipedia 0.2, wikipedia 0.3, wikipedia 0.4, wikipedia 0.5,
            wikipedia 0.6, wikipedia 0.7, wikipedia 0.8, wikipedia 0.9]
  rows:
    deepwalk: [8.6, 10.8, 11.2, 11.7, 12.1, 12.3, 12.4, 13.1, 13.6]
    line: [8.0, 10.1, 10.7, 11.4, 11.4, 11.6, 11.7, 11.8, 12.0]
    node2vec: [9.7, 10.9, 11.7, 12.2, 12.5, 13.0, 13.0, 13.5, 14.1]
    gcn: [14.4, 17.4, 17.6, 18.3, 20.4, 20.9, 21.5, 22.7, 23.5]
    gat: [11.8, 13.8, 14.7, 16.9, 17.0, 18.1, 19.8, 23.3, 24.8]
    disengcn: [17.0, 18.8, 23.4, 24.3, 26.5, 27.3, 28.0, 29.1, 32.1]

- source: Ma et al. 2019, read from Figure 2
  metric: test_micro_f1
  columns: [wikipedia 0.1, wikipedia 0.2, wikipedia 0.3, wikipedia 0.4, wikipedia 0.5,
            wikipedia 0.6, wikipedia 0.7, wikipedia 0.8, wikipedia 0.9]
  rows:
    deepwalk: [43.6, 47.5, 48.4, 49.1, 49.6, 50.4, 50.7, 51.3, 50.9]
    line: [42.8, 47.3, 48.0, 49.0, 49.1, 49.4, 49.6, 49.9, 49.5]
    node2vec: [44.7, 48.1, 48.9, 49.5, 50.0, 50.6, 51.2, 51.4, 51.4]
    gcn: [48.7, 48.9, 49.9, 50.4, 50.7, 51.1, 51.2, 51.8, 52.3]
    gat: [44.9, 47.3, 49.7, 50.3, 50.5, 52.1, 52.6, 52.8, 53.3]
    disengcn: [52.3, 53.0, 53.2, 54.2, 54.2, 54.8, 55.8, 55.9, 56.5]

- source: ADGCN paper, Table 5
  command: cluster
  metric: acc
  columns: [cora public, citeseer public, pubmed public]
  rows:
    chebnet: [71.9, 65.0, 75.2]
    gcn: [73.5, 67.7, 75.6]
    gat: [75.2, 68.0, 76.3]
    disengcn: [75.5, 68.2, 77.0]
    ipgdn: [76.1, 68.9, 77.8]
    factorgcn: [75.1, 66.9, 77.2]
    adgcn: [81.0, 69.3, 78.4]

- source: ADGCN paper, Table 5
  command: cluster
  metric: nmi
  columns: [cora public, citeseer public, pubmed public]
  rows:
    chebnet: [49.8, 42.6, 35.6]
    gcn: [51.7, 42.8, 35.0]
    gat: [57.0, 43.1, 35.0]
    disengcn: [58.4, 43.7, 36.1]
    ipgdn: [59.2, 44.3, 37.0]
    factorgcn: [58.0, 40.7, 36.9]
    adgcn: [62.3, 46.6, 39.2]

- source: ADGCN paper, Table 5
  command: cluster
  metric: ari
  columns: [cora public, citeseer public, pubmed public]
  rows:
    chebnet: [42.4, 41.5, 38.6]
    gcn: [48.9, 42.8, 40.9]
    gat: [54.1, 43.6, 41.4]
    disengcn: [60.4, 42.5, 41.6]
    ipgdn: [61.0, 43.0, 42.0]
    factorgcn: [59.3, 42.2, 41.4]
    adgcn: [62.1, 47.6, 44.1]

- source: ADGCN paper, Table 8
  command: refine
  metric: labelprop_given
  columns: [cora public, citeseer public, pubmed public]
  rows:
    adgcn-r: [68.0, 45.3, 63.0]

- source: ADGCN paper, Table 8
  command: refine
  metric: labelprop_knn
  columns: [cora public, citeseer public, pubmed public]
  rows:
    adgcn-r: [74.9, 57.5, 69.4]

- source: ADGCN paper, Table 8
  command: refine
  metric: labelprop_refined
  columns: [cora public, citeseer public, pubmed public]
  rows:
    adgcn-r: [77.3, 63.5, 72.6]

- source: Jin et al. 2020, Table 2
  command: attack
  metric: test_accuracy
  columns: [cora-lcc metattack 0, cora-lcc metattack 0.05, cora-lcc metattack 0.1,
            cora-lcc metattack 0.15, cora-lcc metattack 0.2, cora-lcc metattack 0.25]
  rows:
    gcn: [83.50, 76.55, 70.39, 65.10, 59.56, 47.53]
    gat: [83.97, 80.44, 75.61, 69.78, 59.94, 54.78]
    rgcn: [83.09, 77.42, 72.22, 66.82, 59.27, 50.51]
    gcn-jaccard: [82.05, 79.13, 75.16, 71.03, 65.71, 60.82]
    gcn-svd: [80.63, 78.39, 71.47, 66.69, 58.94, 52.06]

- source: Jin et al. 2020, Table 2
  command: attack
  metric: test_accuracy
  columns: [citeseer-lcc metattack 0, citeseer-lcc metattack 0.05, citeseer-lcc metattack 0.1,
            citeseer-lcc metattack 0.15, citeseer-lcc metattack 0.2, citeseer-lcc metattack 0.25]
  rows:
    gcn: [71.96, 70.88, 67.55, 64.52, 62.03, 56.94]
    gat: [73.26, 72.89, 70.63, 69.02, 61.04, 61.85]
    rgcn: [71.20, null, 67.71, null, null, 55.35]
    gcn-jaccard: [72.10, null, 69.54, null, null, 59.89]
    gcn-svd: [70.65, null, 68.87, null, null, 57.18]

- source: Jin et al. 2020, Table 2
  command: attack
  metric: test_accuracy
  columns: [pubmed metattack 0, pubmed metattack 0.05, pubmed metattack 0.1,
            pubmed metattack 0.15, pubmed metattack 0.2, pubmed metattack 0.25]
  rows:
    gcn: [87.19, 83.09, 81.21, 78.66, 77.35, null]
    gat: [83.73, 78.00, 74.93, 71.13, 68.21, null]
